import sys

import pytest

from dialogue_plugins.authoring.conformance import check_plugin

IMPORTS = "import os, random, time\nfrom dialogue import *\n"


@pytest.fixture
def faults(tmp_path):
    """The failed checks of a plugin with this source."""

    def check(source, table=""):
        (tmp_path / "mine.py").write_text(IMPORTS + source)
        config = f'languages = ["en", "ja"]\n[plugins.mine]\nfile = "mine.py"\n{table}'
        (tmp_path / "bot.toml").write_text(config)
        findings = check_plugin("mine", tmp_path / "bot.toml")
        return {finding.check: "\n".join(finding.faults) for finding in findings if finding.faults}

    return check


def respond(expression):
    return f"@hook\ndef respond(turn):\n    return {expression}"


def strategy(mixer):
    return (
        "from dialogue_models.understander.sharing import STRATEGIES, Strategy\n"
        f"@hook\ndef sharing_strategies(): return dict(x=Strategy(STRATEGIES['g'].route, {mixer}))"
    )


def test_a_built_in_plugin_passes_every_check():
    findings = check_plugin("japanese")
    assert [finding.faults for finding in findings] == [[]] * 5
    assert findings[-1].check == "the same inline and in a process"


def test_a_file_can_be_checked_and_may_answer_at_random(tmp_path):
    (tmp_path / "dice.py").write_text(IMPORTS + respond("str(random.random())"))
    findings = check_plugin(str(tmp_path / "dice.py"))
    assert not any(finding.faults for finding in findings)
    assert "vary" in findings[-1].check


@pytest.mark.parametrize(
    ("source", "check", "cause"),
    [
        ("@hook\ndef respond(utterance): ...", "loads", "utterance"),
        ("@hook\ndef respnod(turn): ...", "loads", "respnod"),
        ("@hook\ndef start(): raise UserError('no licence')", "loads", "no licence"),
        ("@hook\ndef start(): ...\ndef respond(turn): ...", "signatures", "lacks @hook"),
        ("@hook\ndef sharing_strategies(): return {'x': lambda *_: ([], [])}", "sharing", "empty"),
        (strategy("lambda *_: lambda states: 1 / 0"), "sharing", "ZeroDivisionError"),
        (strategy("lambda *_: lambda states: states[0][0]"), "sharing", "the mixer turned"),
        ("@hook\ndef refine(turn): return turn.state['x']", "takes odd", "refine raised KeyError"),
        ("@hook\ndef revise(response): return 5", "results", "revise returned"),
        (respond("{1, 2}"), "results", "isn't JSON"),
        (respond("5"), "results", "wrong type"),
        (
            "@hook\ndef tokenize(text): return [Token(text, 0, len(text.encode()))]",
            "results",
            "a Japanese command: mine: tokenize returned offsets outside",
        ),
        (respond("turn.text.format()"), "takes odd", "markup and templates"),
        (respond("turn.text[0]"), "takes odd", "IndexError: string index out of range"),
        (respond("os._exit(3)"), "takes odd", "lost its process"),
        (respond("str(os.getpid())"), "the same", "`text` is"),
    ],
)
def test_each_kind_of_fault_fails_its_own_check(faults, source, check, cause):
    [(failed, causes)] = faults(source).items()
    assert failed.startswith(check)
    assert cause in causes


def test_a_hang_ends_the_check(faults):
    [causes] = faults(respond("time.sleep(600)"), "timeout = 0.2").values()
    assert causes == "a greeting: mine: respond took longer than 0.2 s."


def test_a_plugin_of_another_environment_is_checked_only_there(faults):
    source = respond("str(os.getpid())")  # This would fail the comparison with inline.
    assert faults(source, f'where = "process"\npython = "{sys.executable}"') == {}


def test_other_responders_are_left_out_but_tokenizers_stay(faults, tmp_path):
    (tmp_path / "other.py").write_text(IMPORTS + respond("1 / 0"))
    source = respond("turn.tokens[0].text if turn.text == 'hello' else None")
    assert faults(source, '[plugins.english]\n[plugins.other]\nfile = "other.py"') == {}
