import pytest
import torch

from dialogue_models.checkpoints import Checkpoint


def test_a_checkpoint_comes_back_only_to_its_own_run(tmp_path):
    checkpoint = Checkpoint(tmp_path / "new" / "checkpoint.pt", "run")
    assert checkpoint.load() is None
    checkpoint.save({"weights": torch.ones(2)})
    assert checkpoint.load()["weights"].tolist() == [1, 1]
    assert Checkpoint(checkpoint.path, "another").load() is None
    checkpoint.discard()
    assert checkpoint.load() is None


@pytest.mark.parametrize("length", [0, 1, 10, 500])
def test_a_truncated_checkpoint_means_starting_again(tmp_path, length):
    checkpoint = Checkpoint(tmp_path / "checkpoint.pt", "run")
    checkpoint.save({"weights": torch.ones(200)})
    checkpoint.path.write_bytes(checkpoint.path.read_bytes()[:length])
    assert checkpoint.load() is None
