"""Each recogniser's output as its source code writes it, and as it looks when things go wrong."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogue.messages import Alternative
from dialogue_plugins.asr import julius, streams, vosk
from dialogue_plugins.asr.streams import LIMIT
from dialogue_plugins.voice.interfaces import NOTHING, STARTED, Hypothesis
from dialogue_plugins.voice.recognisers import wyoming
from tests.dialogue_plugins.asr.conftest import chunks, collected


def from_vosk(data, size=1 << 14):
    return asyncio.run(collected(vosk.hypotheses(chunks(data, size))))


def from_julius(data, size=1 << 14, encoding="utf-8"):
    return asyncio.run(collected(julius.hypotheses(chunks(data, size), encoding)))


def from_lines(data, size=1 << 14, encoding="utf-8"):
    return asyncio.run(collected(streams.lines(chunks(data, size), encoding)))


def from_wyoming(data, append=False):
    async def read():
        reader = asyncio.StreamReader()
        reader.feed_data(data)
        reader.feed_eof()
        return await collected(wyoming.hypotheses(reader, append))

    return asyncio.run(read())


VOSK = """{
  "partial" : ""
}
{
  "partial" : "明日 の"
}
{
  "result" : [{
      "conf" : 1.000000,
      "end" : 0.700000,
      "start" : 0.300000,
      "word" : "明日"
    }, {
      "conf" : 0.500000,
      "word" : "の"
    }],
  "text" : "明日 の Let It Be [unk]"
}{"text": ""}
{
  "alternatives" : [{
      "confidence" : 228.400000,
      "text" : " lights on"
    }, {
      "confidence" : 226.000000,
      "text" : " light son"
    }]
}
{"alternatives": [{"text": "", "confidence": 1.0}]}"""
VOSK_HEARD = [
    NOTHING,
    Hypothesis("明日の", final=False),
    Hypothesis("明日の Let It Be", confidence=0.75),
    NOTHING,
    Hypothesis(
        "lights on",
        alternatives=[
            Alternative(text="lights on", score=228.4),
            Alternative(text="light son", score=226.0),
        ],
    ),
    NOTHING,
]


@pytest.mark.parametrize("size", [1, 2, 7, 100, 10_000])
def test_vosk_is_read_however_it_is_cut_into_chunks(size):
    assert from_vosk(VOSK, size) == VOSK_HEARD


def test_vosks_decimal_commas_are_mended_with_one_hint(capsys):
    assert from_vosk(VOSK.replace(".", ","), 50) == VOSK_HEARD
    assert capsys.readouterr().err.count("LC_NUMERIC=C") == 1


@pytest.mark.parametrize("size", [3, 10_000])
def test_vosk_dying_at_any_byte_invents_no_final_and_loses_no_later_one(size):
    whole = VOSK.encode()
    for end in range(len(whole)):
        *before, last = from_vosk(whole[:end] + b'{\n  "text" : "again"\n}\n', size)
        assert (before, last) == (VOSK_HEARD[: len(before)], Hypothesis("again")), end


@pytest.mark.parametrize(
    "garbage",
    [
        b"LOG (VoskAPI:ReadDataFiles():model.cc:213) Decoding params\n",
        b'{"text": 5}{"partial": []}{"alternatives": [{"confidence": NaN}]}[1, 2]',
        b'{"a":' * 50_000 + b"\n",
        b'{"a":\n' * 40_000 + b"}\n",
        b'{"text": "' + b"x" * 2 * LIMIT + b'"}\n',
        b'{"a": ' + b"9" * 10_000 + b"}\n",
        bytes(range(256)) * 10,
    ],
    ids=lambda garbage: repr(garbage[:8]),
)
def test_vosk_carries_on_after_garbage(garbage):
    assert from_vosk(garbage + b'{"text": "hello"}') == [Hypothesis("hello")]


@given(
    st.lists(st.text('ab{}[]",:\\1é', min_size=1)), st.sampled_from([None, 2]), st.integers(1, 9)
)
def test_vosk_text_may_hold_json_punctuation(texts, indent, size):
    stream = "".join(json.dumps({"text": text}, indent=indent) for text in texts)
    assert from_vosk(stream, size) == [Hypothesis(text) for text in texts]


JULIUS = """<STARTPROC/>
.
<INPUT STATUS="STARTREC" TIME="1700000000"/>
.
<RECOGOUT>
  <PHYPO PASS="1" SCORE="-812.5" FRAME="60" TIME="1700000001">
    <WHYPO WORD="明日"/>
  </PHYPO>
</RECOGOUT>
.
<RECOGOUT>
  <SHYPO PASS="1"><WHYPO WORD="明日"/><WHYPO WORD="は"/></SHYPO>
</RECOGOUT>
.
<RECOGOUT>
  <SHYPO RANK="1" SCORE="-3120.25">
    <WHYPO WORD="" CLASSID="&lt;s&gt;" PHONE="silB" CM="0.100"/>
    <WHYPO WORD="明日" CLASSID="明日+名詞" PHONE="a sh i t a" CM="1.000"/>
    <WHYPO WORD="の" CM="0.500"/>
    <WHYPO WORD="R&amp;B"/>
    <WHYPO WORD="。" CLASSID="&lt;/s&gt;" PHONE="silE" CM="1.000"/>
  </SHYPO>
  <SHYPO RANK="2" SCORE="-3125.5">
    <WHYPO WORD="&lt;s&gt;"/>
    <WHYPO WORD="足"/>
  </SHYPO>
</RECOGOUT>
.
<RECOGFAIL/>
.
<REJECTED REASON="too short input"/>
.
"""
JULIUS_HEARD = [
    STARTED,
    Hypothesis("明日", final=False),
    Hypothesis("明日は", final=False),
    Hypothesis(
        "明日の R&B",
        confidence=0.75,
        alternatives=[
            Alternative(text="明日の R&B", score=-3120.25),
            Alternative(text="足", score=-3125.5),
        ],
    ),
    NOTHING,
    NOTHING,
]


def julius_final(word, attributes=""):
    return f'<RECOGOUT{attributes}>\n<SHYPO RANK="1">\n<WHYPO WORD="{word}"/>\n</SHYPO>\n</RECOGOUT>\n.\n'  # noqa: E501


@pytest.mark.parametrize("encoding", ["utf-8", "euc-jp", "cp932"])
@pytest.mark.parametrize("size", [1, 10_000])
def test_julius_is_read_in_its_dictionarys_encoding(encoding, size):
    assert from_julius(JULIUS.encode(encoding), size, encoding) == JULIUS_HEARD


def test_old_julius_with_unescaped_markup_and_crlf_reads_the_same():
    raw = JULIUS.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    assert from_julius(raw.replace("\n", "\r\n")) == JULIUS_HEARD


def test_only_one_of_julius_several_recognisers_is_heeded():
    both = julius_final("on", ' ID="SR00" NAME="a"') + julius_final("own", ' ID="SR01" NAME="b"')
    assert from_julius(both * 2) == [Hypothesis("on")] * 2


def test_julius_dying_at_any_byte_invents_no_final():
    whole = JULIUS.encode()
    for end in range(len(whole)):
        *before, last = from_julius(whole[:end] + b"\n" + julius_final("again").encode())
        assert (before, last) == (JULIUS_HEARD[: len(before)], Hypothesis("again")), end


def test_an_endless_julius_message_is_skipped():
    endless = '<RECOGOUT>\n<SHYPO RANK="1">\n' + '<WHYPO WORD="a"/>\n' * 20_000 + "</RECOGOUT>\n.\n"
    assert from_julius(endless + julius_final("next")) == [Hypothesis("next")]


@given(
    st.lists(st.text("aあ", min_size=1)),
    st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    st.sampled_from([("utf-8", "utf-8"), ("utf-8-sig", "utf-8"), ("utf-16", "utf-16")]),
    st.integers(1, 9),
)
def test_lines_are_the_same_however_they_end(texts, newline, encodings, size):
    assert from_lines(newline.join(texts).encode(encodings[0]), size, encodings[1]) == texts


def test_no_part_of_an_endless_line_is_taken_for_an_utterance():
    assert from_lines("x" * 3 * LIMIT + " stop\nnext") == ["\ufffd", "next"]


def event(kind, **data):
    body = json.dumps(data, ensure_ascii=False).encode()
    return json.dumps({"type": kind, "data_length": len(body)}).encode() + b"\n" + body


@pytest.mark.parametrize(("append", "second"), [(False, "天気"), (True, "明日の天気")])
def test_wyoming_chunks_replace_or_append_and_only_the_transcript_is_final(append, second):
    stream = b"".join(
        [
            b'{"type": "transcript-start", "data": {"language": "ja"}}\n',
            b'{"type": "audio-chunk", "payload_length": 3}\n{\n}',
            event("transcript-chunk", text="明日の"),
            event("transcript-chunk", text="天気"),
            event("transcript", text="あしたの天気"),
        ]
    )
    assert from_wyoming(stream, append) == [
        Hypothesis("明日の", final=False, lang="ja"),
        Hypothesis(second, final=False, lang="ja"),
        Hypothesis("あしたの天気", lang="ja"),
    ]


@given(st.text(st.characters(codec="utf-8")), st.data())
def test_a_wyoming_transcript_is_read_whole_or_not_at_all(text, data):
    whole = event("transcript", text=text)
    assert from_wyoming(whole) == [Hypothesis(text)]
    with pytest.raises(EOFError):
        from_wyoming(whole[: data.draw(st.integers(0, len(whole) - 1))])


@pytest.mark.parametrize(
    "garbage",
    [
        b"HTTP/1.1 400 Bad Request\r\n",
        b'{"type": "transcript", "data_length": 99999999999}\n',
        b'{"type": "transcript", "payload_length": -1}\n',
        b'{"type": "transcript", "data": {"text": 5}}\n',
        b"x" * LIMIT,
    ],
    ids=lambda garbage: repr(garbage[-12:]),
)
def test_wyoming_garbage_is_refused_without_waiting_for_what_it_claims(garbage):
    with pytest.raises(ValueError, match="not a Wyoming event"):
        from_wyoming(garbage)
