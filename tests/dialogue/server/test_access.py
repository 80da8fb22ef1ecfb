import stat

import msgpack
import pytest

from dialogue import UserError
from dialogue.client import BotError
from tests.bots import Wire, dialogue, puppet_config


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    dialogue("keys", folder, "ann", "bob", "eve")
    return folder


def keyed_config(keys, names=("ann", "bob"), top=""):
    allowed = [str(keys / f"{name}.key") for name in names]
    return puppet_config(
        top=top, tables=f'[keys]\nserver = "{keys}/server.key_secret"\nclients = {allowed}'
    )


def connect(bot, keys, name, **options):
    pair = {"key": keys / f"{name}.key_secret", "server_key": keys / "server.key"}
    return bot.connect(bot.bot.bind, **pair, **options)


@pytest.mark.parametrize("endpoint", ["tcp://0.0.0.0:*", "tcp://*:*", "tcp://[::]:*", "tcp://lo:*"])
def test_an_address_beyond_loopback_needs_keys(start_bot, endpoint):
    with pytest.raises(UserError, match="dialogue keys"):
        start_bot(puppet_config(), bind=endpoint)


def test_loopback_tcp_needs_no_keys(start_bot):
    bot = start_bot(puppet_config(), bind="tcp://127.0.0.1:*")
    assert bot.connect(bot.bot.bind).say("count").text == "1"


def test_no_key_and_a_wrong_key_are_refused(start_bot, keys, tmp_path):
    bot = start_bot(keyed_config(keys), bind="tcp://127.0.0.1:*")
    for client in (bot.connect(bot.bot.bind, timeout=0.5), connect(bot, keys, "eve", timeout=0.5)):
        with pytest.raises(TimeoutError, match="keys"):
            client.say("count")
    assert not (tmp_path / "actions").exists()
    assert connect(bot, keys, "ann").say("count").text == "1"


def test_a_key_reaches_only_its_own_sessions(start_bot, keys):
    bot = start_bot(keyed_config(keys), bind="tcp://127.0.0.1:*")
    ann, bob = (connect(bot, keys, name, session="test") for name in ("ann", "bob"))
    bob.subscribe(watch=True)
    assert [client.say("count", id="a").text for client in (ann, bob, bot.client)] == ["1"] * 3
    bob.reset()
    assert ann.say("count").text == "2"
    connect(bot, keys, "bob").say("only this")
    assert bob.next_push(30).message.text == "only this"


def test_a_reload_revokes_a_key_at_once(start_bot, keys, tmp_path):
    bot = start_bot(keyed_config(keys), bind="tcp://127.0.0.1:*")
    bob = connect(bot, keys, "bob")
    bob.say("count")
    (tmp_path / "bot.toml").write_text(keyed_config(keys, ["ann"]))
    bot.reload()
    with pytest.raises(BotError, match="refused"):
        bob.say("count")


def test_only_clients_with_keys_have_a_rate_limit(start_bot, keys):
    bot = start_bot(keyed_config(keys, top="limits.rate = 1"), bind="tcp://127.0.0.1:*")
    ann = connect(bot, keys, "ann")
    with pytest.raises(BotError, match="rate_limited"):
        for _ in range(100):
            ann.say("hi")
    assert [bot.say("hi").text for _ in range(5)] == ["hi"] * 5


def test_a_client_cant_pose_as_a_plugin(bot, wire):
    hello = msgpack.packb(["hello", {"name": "puppet", "version": 1, "hooks": {"respond": []}}])
    wire.socket.send(hello)
    assert wire.receive()["code"] == "bad_message"
    with Wire(bot.endpoint.replace("bot.sock", "plugins.sock")) as impostor:
        impostor.socket.send(hello)
        assert [bot.say("count").text for _ in range(3)] == ["1", "2", "3"]
        assert not impostor.socket.poll(100)


def test_state_and_keys_are_private_to_their_owner(bot, keys):
    bot.say("count")
    files = [bot.bot.state, *bot.bot.state.glob("[!.]*"), *keys.glob("*_secret")]
    assert len(files) > 8
    assert [file for file in files if stat.S_IMODE(file.stat().st_mode) & 0o077] == []


def test_a_second_bot_is_refused_the_state_folder_and_the_socket(start_bot, tmp_path):
    bind = f"ipc://{tmp_path}/s"
    first = start_bot(puppet_config(), bind=bind)
    with pytest.raises(UserError, match="already using the state folder"):
        start_bot(puppet_config())
    with pytest.raises(UserError, match="already using ipc://"):
        start_bot(puppet_config(), bind=bind, state=tmp_path / "other")
    assert first.connect(bind).say("count").text == "1"


def test_binding_never_replaces_a_file(start_bot, tmp_path):
    with pytest.raises(UserError, match="not a socket"):
        start_bot(puppet_config(), {"notes": "keep"}, bind=f"ipc://{tmp_path}/notes")
    assert (tmp_path / "notes").read_text() == "keep"


def test_a_deep_state_folder_still_gets_a_socket(start_bot, tmp_path):
    bot = start_bot(puppet_config(where="process"), state=tmp_path / ("deep" * 30))
    assert bot.say("count").text == "1"
