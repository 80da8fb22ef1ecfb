import os
import signal
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor

import pytest

from dialogue import UserError
from dialogue.client import Client
from tests.bots import Served, Wire, dialogue, eventually, free_port, is_running, puppet_config
from tests.puppet import JUNK


@pytest.mark.parametrize("where", ["inline", "process"])
def test_a_plugin_that_raises_exits_or_returns_junk_costs_only_that_turn(start_bot, where):
    bot = start_bot(puppet_config(where=where, plugin="timeout = 30"))
    for count, text in enumerate(["raise secret", "quit", *(f"junk {kind}" for kind in JUNK)], 1):
        reply = bot.say(text)
        assert reply.source == "fallback", text
        assert [error.split()[:2] for error in reply.errors] == [["puppet:", "respond"]], text
        assert "secret" not in reply.errors[0] and "longer than" not in reply.errors[0], text
        assert bot.say("count").text == str(count)


def test_an_inline_plugin_that_hangs_misses_its_deadline_and_the_next_answers(start_bot):
    tables = '[plugins.next]\nfile = "next.py"'
    files = {"next.py": "import dialogue\n@dialogue.hook\ndef respond(): return 'next'"}
    bot = start_bot(puppet_config("timeout = 1", tables=tables), files)
    reply = bot.say("hang")
    assert (reply.text, reply.errors) == ("next", ["puppet: respond took longer than 1 s"])
    assert bot.say("count").text == "1"


@pytest.mark.parametrize("fault", ["die", "hang", "spin"])
def test_a_process_is_replaced_after_a_crash_or_hang(start_bot, fault):
    bot = start_bot(puppet_config("timeout = 2", where="process"))
    old = bot.say("pid").text
    assert bot.say(fault).errors
    eventually(lambda: bot.bot.ready)
    assert bot.say("pid").text not in (old, str(os.getpid()))
    eventually(lambda: not is_running(old))


def test_a_turn_waits_for_a_crashed_host_to_come_back(start_bot):
    bot = start_bot(puppet_config("timeout = 60", where="process"))
    bot.say("die")
    assert bot.say("count").text == "1"


def test_replicas_share_the_turns_and_stop_with_the_bot(start_bot):
    bot = start_bot(puppet_config("replicas = 3", where="process"))
    pids = {bot.say("pid").text for _ in range(6)}
    assert len(pids) == 3
    bot.stop()
    assert not any(map(is_running, pids))


@pytest.mark.skipif(sys.platform != "linux", reason="needs the parent-death signal")
def test_a_host_that_holds_the_gil_dies_with_a_killed_bot(tmp_path):
    (tmp_path / "bot.toml").write_text(puppet_config(where="process"))
    with Served(tmp_path / "bot.toml") as served, Wire(served.endpoint) as wire:
        pid = wire.ask("pid")["text"]
        wire.send("spin")
        eventually((tmp_path / "spinning").exists)
    eventually(lambda: not is_running(pid))


def test_a_plugin_runs_in_another_environment(start_bot, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "ours.pth").write_text("\n".join(sys.path))
    (packages / "only_there.py").write_text("WORD = 'elsewhere'")
    plugin = "import dialogue, only_there\n@dialogue.hook\ndef respond(): return only_there.WORD"
    table = 'file = "far.py", where = "process", python = "env/bin/python"'
    bot = start_bot(f'languages = ["en"]\nplugins.far = {{ {table} }}', {"far.py": plugin})
    assert bot.say("hello").text == "elsewhere"


@pytest.mark.parametrize("where", ["inline", "process"])
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import missing_library", "missing_library"),
        ("@hook\ndef respnd(turn): ...", "respnd"),
        ("@hook\ndef respond(tern): ...", "tern"),
        ("def respond(turn): ...", "@dialogue.hook"),
        ("@hook\ndef start(): 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_broken_plugin_is_named_at_start_up(start_bot, where, code, cause):
    config = f'languages = ["en"]\nplugins.odd = {{ file = "odd.py", where = "{where}" }}'
    with pytest.raises(UserError, match=f"(?s)`odd`.*{cause}"):
        start_bot(config, {"odd.py": f"from dialogue import hook\n{code}"})


def test_remote_hosts_serve_with_the_right_key_and_clients_keys_cant(start_bot, tmp_path):
    keys = tmp_path / "keys"
    table = dialogue("keys", keys, "client", "host", text=True).stdout
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    config = puppet_config(
        'keys = ["keys/host.key"]', f'plugin_bind = "{endpoint}"', "remote", tables=table
    )
    bot = start_bot(config)
    assert bot.say("count").errors == ["puppet: respond has no running host"]

    def host(key):
        arguments = [
            "--connect",
            endpoint,
            "--key",
            keys / key,
            "--server-key",
            keys / "server.key",
        ]
        command = [sys.executable, "-m", "dialogue", "host", tmp_path / "bot.toml", "puppet"]
        return subprocess.Popen([*command, *arguments])

    impostor, *hosts = host("client.key_secret"), host("host.key_secret"), host("host.key_secret")
    try:
        eventually(lambda: len(bot.bot.plugins.pools["puppet"].links) == 2)
        bot.reload()
        assert {bot.say("pid").text for _ in range(8)} == {str(host.pid) for host in hosts}
        hosts[0].kill()
        eventually(lambda: len(bot.bot.plugins.pools["puppet"].links) == 1)
        assert {bot.say("pid").text for _ in range(4)} == {str(hosts[1].pid)}
    finally:
        for process in (impostor, *hosts):
            process.kill()
            process.wait()


@pytest.mark.parametrize("where", ["inline", "process"])
def test_a_reload_drops_no_turn_and_a_bad_edit_keeps_the_old_bot(start_bot, tmp_path, where):
    bot = start_bot(puppet_config("timeout = 60", where=where))
    bot.say("count")
    with Wire(bot.endpoint) as wire, ThreadPoolExecutor() as threads:
        wire.send("wait gate")
        eventually((tmp_path / "gate.waiting").exists)
        (tmp_path / "bot.toml").write_text(puppet_config('prefix = "new "', where=where))
        reloading = threads.submit(bot.reload)
        eventually(lambda: bot.say("hi").text == "new hi")
        (tmp_path / "gate").touch()
        assert wire.receive()["text"] == "waited"
        reloading.result()
    (tmp_path / "bot.toml").write_text(puppet_config('prefx = "bad "', where=where))
    with pytest.raises(UserError, match=r"plugins\.puppet\.prefx.*did you mean `prefix`"):
        bot.reload()
    assert (bot.say("hi").text, bot.say("count").text) == ("new hi", "2")


def test_serve_reloads_on_sighup_and_when_watched_files_change(tmp_path):
    config = tmp_path / "bot.toml"
    config.write_text(puppet_config())
    with Served(config, "--watch") as served, Client(served.endpoint) as client:
        served.process.send_signal(signal.SIGHUP)
        served.wait_for_log("reloaded")
        config.write_text("languages = [")
        assert "not valid TOML" in served.wait_for_log("reload refused")["cause"]
        config.write_text(puppet_config('prefix = "new "'))
        eventually(lambda: client.say("hi").text == "new hi")


def test_a_hosts_death_doesnt_fail_another_sessions_understanding(start_bot, tmp_path):
    bot = start_bot(puppet_config("timeout = 60", where="process"))
    with Wire(bot.endpoint) as wire:
        wire.send("ponder")
        eventually((tmp_path / "pondering").exists)
        bot.say("die")
        reply = wire.receive()
    assert (reply["errors"], reply["understanding"]["in_scope"]) == ([], True)


def test_text_that_kills_its_host_is_tried_only_twice(start_bot):
    bot = start_bot(puppet_config("timeout = 60", where="process"))
    assert bot.say("poison").errors == ["puppet: understand lost its process (exit status 3)"]
    assert (bot.say("count").text, bot.bot.status().restarts["puppet"]) == ("1", 2)


def test_an_exception_names_the_plugins_own_line(start_bot):
    source = "import json, dialogue, yaml\n@dialogue.hook\ndef respond(turn):\n"
    source += "    json.loads(turn.text)\n    yaml.safe_load('{')"
    bot = start_bot('languages = ["en"]\nplugins.mine.file = "mine.py"', {"mine.py": source})
    assert bot.say("text").errors == ["mine: respond raised JSONDecodeError at mine.py:4"]
    assert bot.say("1").errors == ["mine: respond raised ParserError at mine.py:5"]


def test_nobody_answers_in_place_of_a_responder_whose_state_was_too_large(start_bot):
    files = {"next.py": "import dialogue\n@dialogue.hook\ndef respond(): return 'next'"}
    bot = start_bot(puppet_config(tables='[plugins.next]\nfile = "next.py"'), files)
    assert "may have been done" in bot.say("junk huge").text


def test_watching_sees_a_bundle_in_its_default_place(tmp_path):
    (tmp_path / "bot.toml").write_text(puppet_config())
    with Served(tmp_path / "bot.toml", "--watch") as served:
        (tmp_path / "models/understander").mkdir(parents=True)
        (tmp_path / "models/understander/manifest.json").write_text("{}")
        served.wait_for_log("reloaded")
