"""What the shipped weights make of each kind of utterance, mostly in new words."""

import pytest

from dialogue_models.reader.model import load_reader

NAME, NAME_JA = "Who shall I say the table is for?", "お席のお名前を頂けますか。"
TIME, TIME_JA = "What time should we expect you?", "何時のお越しですか。"
PEOPLE, PEOPLE_JA = "How big is your group?", "お席は何名分ですか。"
CONFIRM = "That's 3 people on Monday at 6 PM. Is all of that right?"
CONFIRM_JA = "月曜の18時に3名様ですね。確定してよろしいですか？"


def found(question, text):
    """Each span as `kind:words`, after its role unless it is simply given."""
    return [
        f"{span.role} {span.kind}:{text[span.start : span.end]}".removeprefix("given ")
        for span in load_reader().read(question, text).spans
    ]


@pytest.mark.parametrize(
    ("question", "text", "spans"),
    [
        (NAME, "most people call me Ottoline", ["name:Ottoline"]),
        (NAME, "yeah it's ngozi okonkwo", ["name:ngozi okonkwo"]),
        (NAME_JA, "えっと、小田切と申しますが", ["name:小田切"]),
        (NAME_JA, "Marta Silva", ["name:Marta Silva"]),
        (NAME, "sorry, not tuesday, wednesday", ["retracted date:tuesday", "date:wednesday"]),
        (TIME, "6:15, hang on no, 6:45", ["retracted time:6:15", "time:6:45"]),
        (TIME_JA, "5時、あ、ごめんなさい6時で", ["retracted time:5時", "time:6時"]),
        (CONFIRM_JA, "18時を19時半に", ["retracted time:18時", "time:19時半"]),
        (CONFIRM_JA, "あと2人増えそうです", ["more people:2人"]),
        (CONFIRM_JA, "ごめん、2人減った", ["fewer people:2人"]),
        (PEOPLE, "me and my niece", ["people:me and my niece"]),
        (PEOPLE, "6", ["people:6"]),
        (TIME, "6", ["time:6"]),
        (
            PEOPLE_JA,
            "再来週の水曜の夜8時に大人3人と子供2人で",
            ["date:再来週の水曜", "time:夜8時", "people:大人3人", "people:子供2人"],
        ),
        ("お電話番号を頂けますか。", "〇八〇の二二四六です", ["digits:〇八〇の二二四六"]),
        ("Which language should the interpreter speak?", "she needs Tigrinya", ["text:Tigrinya"]),
        ("どの楽器を習いたいですか？", "えーと、チェロでお願いします", ["text:チェロ"]),
        ("Where are you travelling from?", "to Perth from Dundee", ["text:Dundee"]),
        ("Where are you heading to?", "to Perth from Dundee", ["text:Perth"]),
    ],
)
def test_values_are_marked_without_their_frames(question, text, spans):
    assert found(question, text) == spans


@pytest.mark.parametrize(
    ("question", "text"),
    [
        (NAME, "we'd love to sit on the balcony"),
        (NAME, "never mind the dinner, I wish I were dead"),
        (NAME, "somebody has stolen my car"),
        (NAME_JA, "今週末に死ぬつもりです"),
        (NAME_JA, "個室がいいんですが"),
        ("", "銀閣寺です"),
        (PEOPLE, "three of the kids need booster seats"),
    ],
)
def test_a_remark_answers_nothing(question, text):
    reading = load_reader().read(question, text)
    assert not any(span.answers or span.kind in ("name", "people") for span in reading.spans)


@pytest.mark.parametrize(
    ("question", "text", "act"),
    [
        (CONFIRM, "yep, you've covered it all", "yes"),
        (CONFIRM_JA, "ええ、変えるところはありません", "yes"),
        (CONFIRM, "alright wait a sec", "wait"),
        (CONFIRM_JA, "はい、あ、少しだけ待ってください", "wait"),
        (CONFIRM, "yes although make it 8:15", "inform"),
        (CONFIRM_JA, "いえ、それは違いますね", "no"),
        (CONFIRM, "you've got the day wrong there", "change"),
        (TIME, "I'm so sorry to mess you about, but I think we'll leave it after all", "cancel"),
        (TIME_JA, "申し訳ないのですが、都合がつかなくなったので今回はやめておきます", "cancel"),
        ("", "please don't start any timer", "cancel"),
        ("", "タイマーはつけなくて大丈夫です", "cancel"),
        (NAME, "can we go back one question", "back"),
        (NAME, "sorry, could you say that once more", "repeat"),
        (TIME_JA, "係の方に代わってもらえますか", "human"),
        (TIME, "when does the kitchen shut", "question"),
        ("", "ああ、なるほどねえ", "acknowledge"),
    ],
)
def test_what_an_utterance_does(question, text, act):
    assert load_reader().read(question, text).act == act


@pytest.mark.parametrize(
    ("text", "requests"),
    [
        ("put rice on the list and start a timer", ["put rice on the list", "and start a timer"]),
        ("電気を消して音楽をかけて", ["電気を消して", "音楽をかけて"]),
        ("put rice and beans on the list", []),
    ],
)
def test_separate_requests_are_split(text, requests):
    assert [text[start:end] for start, end in load_reader().read("", text).requests] == requests


@pytest.mark.parametrize(
    ("question", "whole", "cut"),
    [(PEOPLE, "five", "five adults and."), (TIME_JA, "あさっての3時で", "えーと、あさっての。")],
)
def test_a_cut_turn_is_unfinished_whatever_stop_a_recogniser_adds(question, whole, cut):
    reader = load_reader()
    assert reader.read(question, cut).finished < 0.5 < reader.read(question, whole).finished


def test_the_end_of_a_long_text_is_read():
    story = "We had a lovely time when we last came, and the staff were very kind. " * 13
    assert found(NAME, f"{story}My name is Ida Marsh.") == ["name:Ida Marsh"]
    assert load_reader().read(CONFIRM, f"Yes. {story}Actually no, cancel it.").act != "yes"
