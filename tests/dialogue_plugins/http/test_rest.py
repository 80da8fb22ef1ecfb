import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dialogue.runtime.threads import wait_for
from tests.dialogue_plugins.http.conftest import WEBHOOK


def test_the_webhook_answers_as_rasa_does(web):
    answer = web.request(WEBHOOK, {"sender": "u1", "message": "こんにちは"})
    assert answer.body == [{"recipient_id": "u1", "text": "You said こんにちは"}]
    assert web.request(WEBHOOK, {"message": "hi"}).body[0]["recipient_id"] == "default"
    assert web.request(WEBHOOK, {"sender": 7, "message": "hi"}).body[0]["recipient_id"] == 7
    assert web.request("/webhooks/rest/").body == {"status": "ok"}
    assert web.say("metadata", lang="ja", metadata={"room": 2}) == "ja {'room': 2}"


def test_a_client_that_offers_http2_is_answered_in_http1(web):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2_settings": "AAMA"}
    assert web.request(WEBHOOK, {"message": "hi"}, **offer).body[0]["text"] == "You said hi"


def test_data_becomes_buttons_images_and_custom_messages(web):
    expected = [
        {"recipient_id": "u", "text": "Which?", "buttons": [{"title": "Tea", "payload": "tea"}]},
        {"recipient_id": "u", "image": "a.png"},
        {"recipient_id": "u", "custom": {"nod": True}},
    ]
    turn = {"sender": "u", "message": "choose"}
    assert web.request(WEBHOOK, turn).body == expected
    lines = web.request(f"{WEBHOOK}?stream=true", turn).body.splitlines()
    assert [json.loads(line) for line in lines] == expected


def test_each_sender_has_a_session_until_restart(web):
    assert [web.say("count", sender=name) for name in "aaba"] == ["1", "2", "1", "3"]
    assert web.request(WEBHOOK, {"sender": "a", "message": "/restart"}).body == []
    assert web.say("count", sender="a") == "1"


def test_a_sender_cannot_reach_a_zeromq_session_of_the_same_name(web):
    web.running.say("count")
    assert web.say("count", sender="test") == "1"
    web.request(WEBHOOK, {"sender": "test", "message": "/restart"})
    assert web.running.state("test") == {"count": 1}


def test_a_turn_sent_again_with_its_id_runs_once(web):
    assert [web.say("count", sender="s", id="a") for _ in range(2)] == ["1", "1"]
    assert web.request(WEBHOOK, {"sender": "s", "message": "other", "id": "a"}).status == 409


def test_restart_sent_again_with_its_id_leaves_newer_state_alone(web):
    restart = {"sender": "s", "message": "/restart", "id": "r"}
    for count in "12":
        assert web.request(WEBHOOK, restart).body == []
        assert web.say("count", sender="s") == count


def test_requests_without_a_sender_share_nothing(web):
    assert web.say("count", sender="default") == "1"
    assert [web.say("count"), web.say("count", sender=None)] == ["1", "1"]
    web.request(WEBHOOK, {"message": "/restart"})
    assert web.say("count", sender="default") == "2"


def test_without_a_sender_an_id_joins_only_the_very_same_request(web):
    for room in (1, 2, 1):
        assert web.say("metadata", id=1, metadata={"room": room}) == f"en {{'room': {room}}}"
    assert web.say("other", id=1) == "You said other"
    assert web.puppet.turns == 3


def test_the_options_that_the_bot_awaits_are_buttons(web):
    [message] = web.request(WEBHOOK, {"message": "ask"}).body
    assert message["buttons"] == [
        {"title": "お茶", "payload": "/tea"},
        {"title": "Coffee", "payload": "Coffee"},
    ]


def test_a_slow_turn_holds_up_no_other_sender(web):
    with ThreadPoolExecutor(8) as pool:
        held = pool.submit(web.say, "hold", sender="slow")
        wait_for(web.puppet.holding.wait())
        said = pool.map(lambda n: web.say(f"n{n}", sender=str(n)), range(32))
        assert list(said) == [f"You said n{n}" for n in range(32)]
        web.say("release")
        assert held.result() == "held released"


def test_a_failed_plugin_is_named_beside_the_fallback(web):
    [message] = web.request(WEBHOOK, {"message": "fail"}).body
    assert message["text"]
    assert message["errors"][0].startswith("puppet: respond raised ValueError")


def test_bad_requests_get_a_status_and_a_cause(web):
    cases = [
        (b"{", 400, "JSON"),
        (b"[]", 400, "object"),
        (b'{"message": "\xff"}', 400, "UTF-8"),
        (rb'{"message": "\ud800"}', 400, "JSON"),
        (b"[" * 100_000, 400, "JSON"),
        ({"text": "hi"}, 400, "`message`"),
        ({"message": 5}, 400, "`message`"),
        ({"message": " "}, 400, "empty"),
        ({"message": "hi", "sender": ["a"]}, 400, "`sender`"),
        ({"message": "hi", "sender": "a" * 197}, 400, "`sender`"),
        ({"message": "hi", "metadata": {"n": 2**70}}, 400, "64 bits"),
        ({"message": "hi", "metadata": "x"}, 400, "`metadata`"),
        ({"message": "あ" * 1001}, 413, "1000"),
        ({"message": "a" * 2_000_000}, 413, "bytes"),
        (iter([b" " * 600_000] * 2), 413, "bytes"),  # Chunked, so no length is declared.
        (None, 405, "Method"),
    ]
    for body, status, cause in cases:
        answer = web.request(WEBHOOK, body)
        assert (answer.status, answer.body["code"]) == (status, status)
        assert cause in answer.body["message"]
    assert web.request("/nowhere").status == 404
    assert web.puppet.turns == 0


_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)
_optional = dict.fromkeys(("sender", "id", "lang", "metadata"), _json)


@settings(suppress_health_check=list(HealthCheck))
@given(body=st.fixed_dictionaries({"message": st.text() | _json}, optional=_optional))
def test_no_body_causes_a_server_error(web, body):
    assert web.request(WEBHOOK, body).status in (200, 400, 409)


def test_parse_gives_rasas_fields_and_runs_no_turn(web):
    parsed = web.request("/model/parse", {"text": "🍵 5分"}).body
    assert parsed["text"] == "🍵 5分"
    assert parsed["intent"] == {"name": "timer_set", "confidence": 0.9}
    assert [label["name"] for label in parsed["intent_ranking"]] == ["timer_set", "greet"]
    assert parsed["entities"] == [{"entity": "duration", "start": 2, "end": 4, "value": 300}]
    assert web.request("/model/parse", {"text": "a cat"}).body["text_tokens"] == [[0, 1], [2, 5]]
    assert web.puppet.turns == 0
    assert wait_for(web.running.bot.store.sessions()) == []


def test_parse_puts_nlu_fallback_first_when_out_of_scope(web):
    parsed = web.request("/model/parse", {"text": "qwerty"}).body
    assert parsed["intent"]["name"] == "nlu_fallback"
    assert parsed["intent_ranking"][1]["name"] == "timer_set"


@pytest.mark.parametrize(("text", "status"), [("confuse", 502), ("a" * 1001, 413), (None, 400)])
def test_parse_reports_failures(web, text, status):
    assert web.request("/model/parse", {"text": text}).status == status
