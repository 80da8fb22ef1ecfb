"""docs/protocol.md, its schema and the example clients, against a real bot."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
import zmq
from jsonschema import Draft202012Validator

from dialogue import messages
from tests.bots import PATIENCE, Wire

ROOT = Path(__file__).parents[2]
CLIENTS = ROOT / "examples/clients"
PAGE = (ROOT / "docs/protocol.md").read_text(encoding="utf-8")
SCHEMA = json.loads((ROOT / "docs/protocol.schema.json").read_text(encoding="utf-8"))
FLOWS = [
    pytest.param(kind, flow, id=section.partition("\n")[0] + kind)
    for section in PAGE.split("\n### ")
    for kind, flow in re.findall(r"```wire( req|)\n(.*?)```", section, re.DOTALL)
]


@pytest.fixture
def bot(start_bot):
    return start_bot(CLIENTS / "practice.toml", bind="tcp://127.0.0.1:*")


def fits(message, name):
    schema = {"$defs": SCHEMA["$defs"], "$ref": f"#/$defs/{name}"}
    return Draft202012Validator(schema).is_valid(message)


def only(shown, actual):
    """The parts of `actual` that the page shows."""
    if isinstance(shown, dict):
        return {key: only(shown[key], actual[key]) for key in shown if key in actual}
    return actual


@pytest.mark.parametrize(("kind", "flow"), FLOWS)
def test_a_flow_plays_as_written(bot, kind, flow):
    with Wire(bot.bot.bind, zmq.REQ if kind else zmq.DEALER) as wire, Wire(bot.bot.bind) as second:
        for arrow, text in re.findall(r"^(2?[→←])(.*\n(?: .*\n)*)", flow, re.MULTILINE):
            shown = json.loads(text)
            if arrow != "←":
                (second if arrow == "2→" else wire).send(**(sent := shown))
                continue
            answer = wire.receive()
            assert only(shown, answer) == shown
            assert fits(answer, "Answer")
            assert fits(sent, "Request") == (answer.get("code") != "bad_message")
        assert wire.ask(type="cancel", id="nothing else came")["id"] == "nothing else came"


def test_the_flows_are_numbered_and_show_every_message():
    numbers = [int(number) for number in re.findall(r"^### (\d+)\. ", PAGE, re.MULTILINE)]
    assert numbers == list(range(1, len(numbers) + 1))
    shown = re.findall(r'[→←] \{"type": "(\w+)"', "".join(flow.values[1] for flow in FLOWS))
    models = get_args(messages.Request | messages.Answer)
    assert set(shown) == {model.model_fields["type"].default for model in models}


def test_the_page_names_the_version_and_every_field_and_error():
    models = get_args(messages.Request | messages.Answer)
    names = {*get_args(messages.Code), *(name for m in models for name in m.model_fields)}
    assert PAGE.startswith(f"# Wire protocol, version {messages.PROTOCOL_VERSION}\n")
    assert [name for name in names if f"`{name}`" not in PAGE] == []


def test_the_schema_is_current():
    generated = runpy.run_path(str(ROOT / "docs/make_schema.py"))["schema"]()
    assert generated == SCHEMA, "run: python docs/make_schema.py"
    Draft202012Validator.check_schema(SCHEMA)
    assert "connection" in SCHEMA["$defs"]["Utterance"]["properties"]["session"]["description"]
    assert not fits({"text": "no type"}, "Request")
    assert fits({"type": "utterance", "text": "hello", "unknown": 1}, "Request")


def output(*command, **options):
    options |= {"encoding": "utf-8", "timeout": 5 * PATIENCE}
    return subprocess.check_output(command, **options).splitlines()


@pytest.mark.parametrize("code", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), ids=len)
def test_the_pages_python_prints_what_its_comments_say(bot, code):
    printed = output(sys.executable, "-c", code.replace("tcp://127.0.0.1:5555", bot.bot.bind))
    assert printed == re.findall(r"  # (.*)", code)


def test_the_minimal_client_gets_its_reply(bot):
    assert output(sys.executable, CLIENTS / "minimal.py", bot.endpoint, "hello") == ["Hello!"]


@pytest.mark.external
def test_the_node_client_holds_a_conversation(bot, tmp_path):
    for name in ("package.json", "client.mjs"):
        shutil.copy(CLIENTS / name, tmp_path)
    output("npm", "install", "--no-audit", "--no-fund", cwd=tmp_path)
    lines = "こんにちは\ncount\n \ncount\n"
    assert output("node", "client.mjs", bot.bot.bind, input=lines, cwd=tmp_path) == [
        "こんにちは！",
        "1",
        "empty: The utterance is empty.",
        "2",
    ]
