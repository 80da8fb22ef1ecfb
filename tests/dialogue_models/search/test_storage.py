from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dialogue_models.search import storage
from dialogue_models.search.texts import Analysis, Text

TOKENIZERS = {"en": "english 1"}


def stored(number):
    analysis = Analysis(f"words {number}", np.full(384, number, np.float16))
    return storage.Stored({"number": number}, {Text(f"text {number}", "en"): analysis})


def test_writers_and_readers_that_overlap_see_only_whole_files(tmp_path):
    def write_and_read(number):
        storage.save(tmp_path / "index", stored(number), TOKENIZERS, private=False)
        return storage.load(tmp_path / "index", TOKENIZERS)

    with ThreadPoolExecutor(4) as threads:
        for contents, analyses in threads.map(write_and_read, range(40)):
            assert (
                analyses[Text(f"text {contents['number']}", "en")].vector[0] == contents["number"]
            )
    assert [path.name for path in tmp_path.iterdir()] == ["index"]


def test_another_encoder_or_tokenizer_reuses_nothing(tmp_path, monkeypatch):
    storage.save(tmp_path / "index", stored(1), TOKENIZERS, private=False)
    assert storage.load(tmp_path / "index", {"en": "english 2"}) == ({"number": 1}, {})
    monkeypatch.setattr(storage, "_encoder_digest", lambda: "another")
    assert storage.load(tmp_path / "index", TOKENIZERS) == ({"number": 1}, {})


@pytest.mark.parametrize("place", [0, 0.1, 0.3, 0.7, 0.99])
def test_a_cut_or_damaged_file_is_never_misread(tmp_path, place):
    path = tmp_path / "index"
    storage.save(path, stored(1), TOKENIZERS, private=False)
    whole = path.read_bytes()
    cut = int(len(whole) * place)
    for damaged in whole[:cut], whole[:cut] + b"\xff" * 8 + whole[cut + 8 :]:
        path.write_bytes(damaged)
        assert storage.load(path, TOKENIZERS) is None
