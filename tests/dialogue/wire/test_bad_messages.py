import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogue.config import Limits
from dialogue.messages import Refusal, address, to_wire
from dialogue.wire.codec import pack, parse_request, unpack_request
from tests.puppet import nested


def utterance(**fields):
    return msgpack.packb({"type": "utterance", "text": "hi", "id": "mine", **fields})


CASES = {
    "empty": (utterance(text=" \u3000\n"), "empty", "empty"),
    "long": (utterance(text="あ" * 1001), "too_large", "1001"),
    "long alternative": (utterance(alternatives=[{"text": "a" * 1001}]), "too_large", "1001"),
    "bytes for text": (utterance(text=b"hi"), "bad_message", "`text`"),
    "no text": (utterance(text=None), "bad_message", "`text`"),
    "unknown type": (utterance(type="shout"), "bad_message", "`type`"),
    "raw score": (utterance(confidence=228.4), "bad_message", "`score`"),
    "control in session": (utterance(session="a\x1fb"), "bad_message", "`session`"),
    "deep metadata": (utterance(metadata={"a": nested(40)}), "too_large", "`metadata`"),
    "large metadata": (utterance(metadata={"a": "x" * 20_000}), "too_large", "`metadata`"),
    "nan in metadata": (utterance(metadata={"a": [float("nan")]}), "bad_message", "`metadata`"),
    "bytes in metadata": (utterance(metadata={"a": b"x"}), "bad_message", "`metadata`"),
    "json": (b'{"type": "utterance"}', "bad_message", "JSON"),
    "nothing": (b"", "bad_message", "msgpack"),
    "list": (msgpack.packb([1]), "bad_message", "map"),
    "cut short": (utterance()[:-2], "bad_message", "msgpack"),
    "nested headers": (b"\xdc\xff\xff" * 20_000, "bad_message", "msgpack"),
    "two megabytes": (b"x" * 2**21, "too_large", "bytes"),
}


def test_each_bad_message_gets_one_error_that_names_the_cause(wire):
    for name, (payload, code, cause) in CASES.items():
        wire.socket.send(payload)
        error = wire.receive()
        assert (error["type"], error["code"]) == ("error", code), name
        assert cause in error["message"], name
    wire.socket.send_multipart([b"x"] * 100)
    assert wire.receive()["code"] == "too_large"
    assert wire.ask("count")["text"] == "1"


def test_an_error_echoes_the_id_and_session(wire):
    error = wire.ask(type="utterance", session="s", id=7)
    assert (error["session"], error["id"]) == ("s", 7)


anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text()
    | st.binary(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=9), inner, max_size=3)
    ),
    max_leaves=8,
)
keys = st.sampled_from(
    [
        "text",
        "id",
        "session",
        "lang",
        "final",
        "alternatives",
        "metadata",
        "name",
        "data",
        "delivered",
    ]
)
kinds = st.sampled_from(["utterance", "event", "cancel", "reset", "subscribe", "parse"])
messages = st.builds(
    lambda kind, fields: pack({"type": kind} | fields),
    kinds,
    st.dictionaries(keys, anything, max_size=3),
)


@given(st.binary() | messages)
def test_any_bytes_are_refused_or_survive_a_round_trip(payload):
    fields = {}
    try:
        fields = unpack_request(payload)
        request = parse_request(fields, Limits())
    except Refusal as refusal:
        assert msgpack.unpackb(pack(refusal.answer(*address(fields))))["message"]
    else:
        assert parse_request(unpack_request(pack(to_wire(request))), Limits()) == request


@pytest.mark.parametrize("text", ["\x00", "…", "\ufdfa" * 1000, "👨‍👩‍👧", "[bold]{{7*7}}\x1b[2J"])
def test_odd_text_is_answered_as_text(bot, text):
    reply = bot.say(text, lang="ja")
    assert (reply.text, reply.errors) == (text, [])
