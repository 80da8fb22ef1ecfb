import onnx
import pytest
import torch

from dialogue_models.errors import ModelError
from dialogue_models.onnx_session import open_session
from dialogue_models.understander.network import Inputs, Network
from dialogue_models.understander.recipe import Recipe
from dialogue_models.understander.sharing import STRATEGIES, Route, Strategy, resolve

LABELS = {"act": ["a", "b"], "kind.of": ["a", "b", "c"], "slots": ["city"]}
TASKS = list(LABELS)


def network(sharing):
    torch.manual_seed(0)
    routes = resolve(STRATEGIES[sharing], {"ja": TASKS, "en": TASKS})
    recipe = Recipe(embedding=8, hidden=8, context=8)
    return Network(routes, STRATEGIES[sharing], {"ja": 9, "en": 9}, LABELS, 4, 6, recipe).eval()


def inputs(length):
    units = torch.zeros(1, length, 3, dtype=torch.int64)
    units[0, :, 0] = torch.arange(length)
    return Inputs(
        torch.randint(10, (1, length, 2)),
        torch.randn(1, length, 4),
        torch.randn(1, length, 6) / 3,
        units,
    )


@pytest.mark.parametrize(
    ("sharing", "w2h", "h2o", "across_tasks", "across_languages"),
    [
        ("a", 6, 6, False, False),
        ("b", 2, 6, True, False),
        ("c", 6, 3, False, True),
        ("d", 2, 3, True, True),
        ("e", 8, 6, True, False),
        ("f", 6, 9, False, True),
        ("g", 8, 9, True, True),
    ],
)
def test_each_row_shares_what_the_paper_says(sharing, w2h, h2o, across_tasks, across_languages):
    model = network(sharing)

    def reached(lang, task):
        model.zero_grad()
        model(lang, [task], inputs(3))[0][0].sum().backward()
        names = {name for name, weight in model.named_parameters() if weight.grad is not None}
        encoder = {name for name in names if name.startswith("encoder.")}
        assert encoder, "every route has the encoder's view"
        return names - encoder

    assert (len(model.w2h), len(model.h2o)) == (w2h, h2o)
    assert bool(reached("ja", "act") & reached("ja", "kind.of")) == across_tasks
    assert bool(reached("ja", "act") & reached("en", "act")) == across_languages
    assert not reached("ja", "act") & reached("en", "kind.of")


def test_padding_changes_nothing():
    model, long = network("g"), inputs(6)
    short = Inputs(*(tensor[:, :4] for tensor in long[:4]))
    padded = Inputs(long.words, long.vectors, long.view, short.units, torch.arange(6)[None] < 4)
    torch.testing.assert_close(model("ja", TASKS, padded)[0], model("ja", TASKS, short)[0])


def test_the_export_is_int8_and_agrees_with_torch_at_other_lengths():
    model = network("g")
    graph = model.export("en", inputs(3))
    operators = {node.op_type for node in onnx.load_from_string(graph).graph.node}
    assert "DynamicQuantizeLSTM" in operators
    assert not operators & {"LSTM", "Gemm"}
    for example in inputs(1), inputs(17):
        arrays = {
            name: getattr(example, name).numpy() for name in ("words", "vectors", "view", "units")
        }
        served = [torch.from_numpy(array) for array in open_session(graph).run(None, arrays)]
        torch.testing.assert_close(served, model("en", TASKS, example)[0], atol=0.03, rtol=0)


@pytest.mark.parametrize("route", [Route([], ["x"]), Route("shared", ["x"])])
def test_a_malformed_route_is_named(route):
    with pytest.raises(ModelError, match="must give ja and act two lists"):
        resolve(Strategy(lambda lang, task: route), {"ja": ["act"]})
