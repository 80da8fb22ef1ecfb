import json
import signal

from tests.bots import Served, Wire, dialogue, eventually, puppet_config


def config(tmp_path, **options):
    (tmp_path / "bot.toml").write_text(puppet_config(**options))
    return tmp_path / "bot.toml"


def test_piped_json_is_one_answer_per_non_blank_line(tmp_path):
    lines = "\ufeffこんにちは\r\n\n  \nprint\n".encode() + b"\xff\n" + b"a" * 3_000_000 + b"\n"
    result = dialogue("run", config(tmp_path), "--json", input=lines + b"count\n" * 200 + b"last")
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert [answer.get("code") or answer["text"] for answer in answers] == [
        *("こんにちは", "print", "bad_message", "too_large"),
        *map(str, range(1, 201)),
        "last",
    ]
    assert (result.returncode, result.stderr) == (0, b"chatter\nchatter\n")


def test_piped_text_is_a_line_for_a_line_and_cant_drive_the_terminal(tmp_path):
    lines = "a\x1b[2J\x0bb\n" + "x" * 2000 + "\nc\n"
    result = dialogue("run", config(tmp_path), input=lines, text=True)
    assert result.stdout == "a\\x1b[2J b\n\nc\n"
    assert "2000 characters" in result.stderr


def test_sigterm_finishes_running_and_queued_turns(tmp_path):
    with Served(config(tmp_path, where="process")) as served, Wire(served.endpoint) as wire:
        wire.send("wait gate")
        wire.send("count")
        wire.ask(type="subscribe")
        served.process.send_signal(signal.SIGTERM)
        eventually(lambda: wire.ask("hi", session="late").get("code") == "busy")
        (tmp_path / "gate").touch()
        assert [wire.receive()["text"] for _ in range(2)] == ["waited", "1"]
        assert served.process.wait(60) == 0


def test_logs_carry_ids_and_by_default_no_text(tmp_path):
    with (
        Served(config(tmp_path, top='log.level = "debug"')) as served,
        Wire(served.endpoint) as wire,
    ):
        wire.ask("raise my secret", session="s", id="t")
        for event in ("respond raised ValueError", "turn"):
            line = served.wait_for_log(event)
            assert (line["session"], line["turn"]) == ("s", "t")
        assert "secret" not in served.log.read_text()


def test_logs_show_text_when_the_config_asks(tmp_path):
    result = dialogue("run", config(tmp_path, top="log.text = true"), input=b"raise my secret")
    assert "ValueError: raise my secret" in json.loads(result.stderr)["exception"]
