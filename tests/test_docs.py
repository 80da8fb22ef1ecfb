"""The docs, held against the code."""

import ast
import re
import runpy
import tomllib
from pathlib import Path

import pytest

from dialogue import config
from dialogue_plugins.blocklist import BlockListSettings
from dialogue_plugins.flows.settings import FlowsSettings
from dialogue_plugins.generator.settings import GeneratorSettings, ModelSettings
from dialogue_plugins.http.settings import HttpSettings
from dialogue_plugins.stores.postgres import PostgresSettings
from dialogue_plugins.tokenizers.japanese import JapaneseSettings
from dialogue_plugins.understander.settings import UnderstanderSettings
from dialogue_plugins.voice.settings import VoiceSettings

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
REFERENCE = {
    "config": [
        config.Config,
        config.Fallback,
        config.Keys,
        config.Log,
        JapaneseSettings,
        BlockListSettings,
    ],
    "reliability": [config.Limits],
    "hooks": [config.PluginConfig],
    "deployment": [PostgresSettings],
    "http": [HttpSettings],
    "voice": [VoiceSettings],
    "flows": [FlowsSettings],
    "understander": [UnderstanderSettings],
    "generator": [GeneratorSettings, ModelSettings],
}


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


@pytest.mark.parametrize(
    ("page", "model"), [(page, model) for page, models in REFERENCE.items() for model in models]
)
def test_every_setting_is_in_the_reference_with_its_default(page, model):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    for name, field in model.model_fields.items():
        assert re.search(rf"[`.]{name}[`.\]]", text), name
        if type(field.default) in (int, float):
            rows = re.findall(rf"(?m)^\| `{name}` \| `?(-?[\d.]+)`? \|", text)
            assert field.default in map(float, rows), name


def test_links_lead_to_files_and_headings_that_exist():
    for page in PAGES:
        for path, anchor in re.findall(
            r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", re.sub("`.*?`", "", prose(page))
        ):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", prose(target))
                anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [p.name for p in ROOT.glob("docs/*.md") if f"docs/{p.name}" not in readme] == []


def test_toml_examples_parse():
    blocks = [
        b for page in PAGES for b in re.findall(r"(?s)```toml\n(.*?)```", page.read_text("utf-8"))
    ]
    assert all([tomllib.loads(block) for block in blocks]) and len(blocks) > 10  # noqa: C419


def test_the_api_reference_is_current_and_lists_all_that_built_in_plugins_import():
    script = runpy.run_path(str(ROOT / "docs/make_api.py"))
    assert script["PATH"].read_text("utf-8") == script["page"](), "run docs/make_api.py"
    sources = [*ROOT.glob("plugins/**/*.py"), *ROOT.glob("examples/plugins/*/src/**/*.py")]
    for path in sources:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "dialogue":
                module = node.module.partition(".")[2] or "_api"
                assert module in script["MODULES"], path
                public = script["public_names"](f"dialogue.{module}")
                assert [alias.name for alias in node.names if alias.name not in public] == [], path
