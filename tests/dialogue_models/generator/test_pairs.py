import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogue_models.generator.pairs import usable_runs
from dialogue_models.generator.vocabulary import PAD, UNKNOWN, Subwords, Words, namesakes, plain
from tests.dialogue_models.generator.toys import CHAT, cut, tiny


def test_masked_and_long_turns_break_a_dialogue():
    turns = ["a", "b", "<A>さん", "c", "＊＊です", "d", "e\nf", "F107が", "g", "x" * 11, "h", "i"]
    assert usable_runs([turns], 10) == [["a", "b"], ["d", "e f"], ["h", "i"]]


def test_plain_text_ignores_width_case_punctuation_and_a_recognisers_spaces():
    assert plain("Ｉ DON’T know...") == plain("i dont know") == "i dont know"
    assert plain("明日 は、ｶﾞﾑ を 買う！") == "明日はガムを買う"
    assert plain("行く ？") == "行く?"


@given(st.lists(st.text("ab あ.,!'", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_word_tokens_rejoin_into_the_reply(texts):
    words = Words.learn(texts, 1000, cut)
    for text in texts:
        assert "".join(map(words.piece, words.reply_ids(text, cut))) == text


def test_subwords_keep_a_replys_spelling_and_have_no_unknown_token():
    subwords = Subwords.learn(["すごい！本当？", "ＯＫです…"] * 5, 400)
    assert "".join(map(subwords.piece, subwords.reply_ids("ＯＫ！本当？", cut))) == "ＯＫ！本当？"
    assert UNKNOWN not in subwords.reply_ids("𠮷🙂", cut)


def test_a_japanese_word_has_the_same_subwords_whichever_particle_follows():
    texts = [f"{word}が好き" for word in ("猫", "カレー", "映画", "犬", "ピアノ")] * 50
    subwords = Subwords.learn([*texts, *(f"私の{text}です" for text in texts), "を"], 400)
    for word in "猫", "カレー":
        alone = subwords.reply_ids(word, cut)
        for particle in "がを":
            assert subwords.prompt_ids(f"{word}{particle}好き", cut)[: len(alone)] == alone


def test_tokens_that_hold_the_same_content_word_are_namesakes():
    words = Words('["猫", "猫の", "の", "犬", " movie", "Movie", " the", "The"]'.encode())
    groups = {tuple(map(words.piece, group)) for group in namesakes(words).values()}
    assert groups == {("猫", "猫の"), ("犬",), (" movie", "Movie")}


def test_context_stays_within_its_dialogue():
    runs = [["a", "b", "c", "d"], ["e", "f"]]
    vocabulary, pairs, _ = tiny(runs, tokens="subword", context=1)[1]
    sources, targets = (
        ["".join(vocabulary.piece(int(i)) for i in row if i != PAD) for row in side]
        for side in pairs.batch(pairs.spans(1))
    )
    said = [source.replace("<prompt>", "").replace("</s>", ".") for source in sources]
    assert said == ["a.", "a.b.", "b.c.", "e."]
    assert targets == [f"<reply>{reply}</s>" for reply in "bcdf"]


@pytest.mark.parametrize("most", [5, 16])
def test_an_epoch_holds_each_sampled_pair_once(most):
    recipe, (_, pairs, _) = tiny(CHAT, max_pairs=most, batch_size=3, unprompted=0)
    seen = sorted(span for batch in pairs.epoch(recipe, 0) for span in batch.tolist())
    assert len(seen) == most
    assert seen == sorted(pairs.spans().tolist())
