from tests.bots import PUPPET

TALKER = """
from dialogue import Response, hook

@hook
def respond(turn):
    if turn.text.startswith("Fine."):
        yield from turn.text
    elif turn.text == "buttons":
        yield Response(text="Pick one.", data={"buttons": [{"title": "ACME"}]}, state={"a": 1})
"""


def test_a_blocked_phrase_is_kept_out_of_every_responders_replies(start_bot):
    config = f"""
    languages = ["en", "ja"]
    plugins.blocklist = {{ list = "words.txt", instead.en = "No comment." }}
    plugins.talker.file = "talker.py"
    plugins.puppet.file = "{PUPPET}"
    """
    bot = start_bot(config, {"talker.py": TALKER, "words.txt": "acme\n極秘\n"})
    assert bot.say("Try ＡＣＭＥ today").text == "No comment."
    assert bot.say("Try acmes today").text == "Try acmes today"
    assert bot.say("これは極秘です").text == "すみません、それについてはお話しできません。"
    pieces = [answer.text for answer in bot.client.stream("Fine. Acme is best. Goodbye now")]
    assert pieces[:-1] == ["Fine. ", "No comment. ", "Goodbye now"]
    assert (bot.say("buttons").data, bot.state()) == (None, {"a": 1})
