import pytest

from tests.bots import puppet_config


@pytest.fixture
def long(request):
    """Whether to run at full length."""
    return request.config.getoption("--long")


@pytest.fixture
def write_config(tmp_path):
    """Writes the puppet's config. Afterwards, checks that none of its actions ran twice."""

    def write(**options):
        (tmp_path / "bot.toml").write_text(puppet_config(**options))
        return tmp_path / "bot.toml"

    yield write
    actions = (tmp_path / "actions").read_text().splitlines()
    assert len(actions) == len(set(actions)) > 0
