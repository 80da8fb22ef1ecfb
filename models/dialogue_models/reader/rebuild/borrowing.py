"""The corpora and Sudachi's dictionary know far more names and things than the written speech."""

import re
from collections import Counter, defaultdict
from random import Random

from dialogue_models.reader.rebuild.augment import hiragana, sudachi, tokenizer
from dialogue_models.reader.rebuild.examples import Example
from dialogue_models.reader.rebuild.speech import Speech

_MOST_QUESTIONS = 120


def borrow_names(english: Speech, japanese: Speech, corpora: list[Example]) -> None:
    """Names' parts, and as the field `noun`, everyday words that are nobody's name."""
    random = Random(0)
    names: dict[str, list[str]] = defaultdict(list)
    for word in sudachi().entries():
        _, _, group, subgroup, *_ = word.part_of_speech()
        if group == "人名":
            written, read = word.surface(), word.reading_form()
            if written.isascii():
                names["latin"] += [written.title()] * (written.isalpha() and len(written) > 3)
            else:
                names[subgroup] += [written] * 3 + [read, hiragana(read)] * (subgroup != "一般")
    for field, subgroup in (("surname", "姓"), ("given", "名")):
        for speech, size in ((japanese, 20_000), (english, 2_000)):
            speech.values[field] *= size // len(speech.values[field])
        japanese.values[field] += random.sample(names[subgroup], 12_000)
        japanese.values[field] += random.sample(names["一般"], 1_500)
        english.values[field] += random.choices(names["latin"], k=1_000)
    for part in (part for example in corpora for part in example.values):
        if part.kind == "name" and len(words := part.text.split()) == 2:
            english.values["given"].append(words[0])
            english.values["surname"].append(words[1])

    counts = {"en": Counter[str](), "ja": Counter[str]()}
    for example in random.sample(corpora, len(corpora) // 4):
        if example.lang == "en":
            counts["en"].update(re.findall(r"(?<=the )[a-z]{4,}\b", example.text))
        else:
            counts["ja"].update(
                word.surface()
                for word in tokenizer().tokenize(example.text)
                if word.part_of_speech()[1:3] in (("普通名詞", "一般"), ("普通名詞", "サ変可能"))
            )
    taken = {name.lower() for group in names.values() for name in group}
    taken |= {name.lower() for name in english.values["given"] + english.values["surname"]}
    for speech in (english, japanese):
        common = (word for word, count in counts[speech.lang].items() if count > 1 < len(word))
        speech.values["noun"] = sorted(set(common) - taken)


def borrow_values(speech: Speech, corpora: list[Example]) -> None:
    own = (part for example in corpora if example.lang == speech.lang for part in example.values)
    for field, value in sorted({(part.field, part.text) for part in own if part.kind == "text"}):
        if field in speech.questions and "{" not in value:
            speech.values[field].append(value)


def borrow_questions(speech: Speech, exchanges: list[Example]) -> None:
    """Those that ask for one thing, in one clause."""
    for example in exchanges:
        answers = [part for part in example.values if part.answers]
        if len(answers) == 1 and not re.search(r"[.?!,] | and | or |\{", example.question):
            questions = speech.questions.get(answers[0].field)
            if questions and len(questions) < _MOST_QUESTIONS:
                questions.append(example.question)
