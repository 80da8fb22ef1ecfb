import os

import pytest
from hypothesis import settings

from tests.bots import Wire, puppet_config
from tests.postgres import PostgresServer, find_programs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def bot(start_bot):
    """A bot whose one responder is tests/puppet.py."""
    return start_bot(puppet_config())


@pytest.fixture
def wire(bot):
    with Wire(bot.endpoint) as wire:
        yield wire


@pytest.fixture(scope="session")
def postgres():
    programs = find_programs()
    if programs is None:
        assert not os.environ.get("CI"), "CI must install PostgreSQL"
        pytest.skip("PostgreSQL isn't installed")
    server = PostgresServer(programs)
    yield server
    server.remove()


@pytest.fixture
def postgres_table(postgres):
    """The config table for a new, empty database."""
    return f'[plugins.postgres]\nurl = "{postgres.new_database()}"\n'


@pytest.fixture(params=["sqlite", "postgres"])
def store_table(request):
    return request.getfixturevalue("postgres_table") if request.param == "postgres" else ""


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault suite at full length")
