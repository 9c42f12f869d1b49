"""What the inputs hold, and what the reference makes of them."""

import re

import pytest
import torch
from conftest import ROOT, imported, module
from kernelite.importer import flaws
from torch.nn import functional as F

ROWS = "torch.rand(256, 4096)"
BLOCK = module(
    "return self.drop(self.norm(self.conv(x)))",
    "torch.rand(16, c, 32, 32)",
    "self.conv = nn.Conv2d(c, 24, 3); self.norm = nn.BatchNorm2d(24); self.drop = nn.Dropout(0.5)",
    "c = 48",
)


def test_weights_are_inputs_and_the_reference_is_the_model_in_training_without_dropout() -> None:
    problem = imported(BLOCK)
    assert problem.files["reference.py"].startswith(BLOCK)
    assert problem["origin"]["state"] == {
        f"{layer}_{name}": f"{layer}.{name}"
        for layer in ("conv", "norm")
        for name in ("weight", "bias")
    }
    assert problem.fill("conv_weight") == {"dist": "normal", "std": "1 / sqrt(9 * c)"}
    assert problem.fill("norm_weight") == {"dist": "uniform", "low": 0.5, "high": 1.5}
    run = problem.at()
    x, weight, bias, scale, shift = (inputs := run.draw(0)).values()
    wanted = F.batch_norm(F.conv2d(x, weight, bias), None, None, scale, shift, training=True)
    assert torch.allclose(run.answer(inputs)["out"], wanted, atol=1e-5)
    for words in "training mode", "Dropout", "hardly depends on `conv_bias`":
        assert words in problem["description"]
    assert problem["allow"] == ["unused"]


def test_importing_twice_gives_the_same_files() -> None:
    assert imported(BLOCK).files == imported(BLOCK).files


def test_running_statistics_are_inputs_after_eval() -> None:
    problem = imported(module("return self.bn(x)", ROWS, "self.bn = nn.BatchNorm1d(4096).eval()"))
    assert problem.fill("bn_running_var")["low"] > 0
    assert problem.fill("bn_running_mean")["std"] > 0
    assert "training" not in problem["description"] and problem["allow"] is None


def test_class_indices_follow_the_classes() -> None:
    inputs = "torch.rand(99, k), torch.randint(0, k, (99,))"
    problem = imported(
        module("return F.cross_entropy(x, y)", inputs, sizes="k = 1000", given="x, y")
    )
    assert problem["inputs"]["y"]["dtype"] == "int64"
    assert problem.fill("y") == {"dist": "uniform", "low": 0, "high": "k", "ignored": -100}


def test_a_table_does_not_shrink_below_its_indices() -> None:
    text = module(
        "return self.e(x)", "torch.randint(500, (64,))", "self.e = nn.Embedding(v, 8)", "v = 500"
    )
    problem = imported(text)
    assert problem.shape("e_weight")[0] == 500


def test_scalars_constants_nesting_and_several_outputs() -> None:
    problem = imported(
        module(
            "return {'sum': pair[0] * s + n, 'best': pair[1].max(1), 'none': mode}",
            "(torch.rand(n), torch.rand(n, 9).half()), 0.5, n, None",
            sizes="n = 64",
            given="pair, s, n, mode",
        )
    )
    assert problem["scalars"] == {"s": 0.5, "n": "pair_0_dim0"}
    assert problem["origin"]["arguments"] == {
        "pair": ["pair_0", "pair_1"],
        "s": "s",
        "n": "n",
        "mode": None,
    }
    assert problem["origin"]["returns"] == {
        "sum": "out_sum",
        "best": ["out_best_0", "out_best_1"],
        "none": None,
    }
    assert [each["dtype"] for each in problem["outputs"].values()] == [
        "float32",
        "float16",
        "int64",
    ]


def test_an_argument_that_is_changed_is_updated_in_place() -> None:
    problem = imported(module("return x.add_(y)", f"{ROWS}, {ROWS}", given="x, y"))
    assert problem["inputs"]["x"]["inout"] and problem["outputs"] is None
    run = problem.at()
    inputs = run.draw(0)
    assert torch.equal(run.answer(inputs)["x"], inputs["x"] + inputs["y"])


def test_state_that_forward_changes_is_an_input_and_stays_as_it_was() -> None:
    problem = imported(
        module("self.h += x; return self.h * 2", "torch.rand(5)", "self.h = torch.zeros(5)")
    )
    run = problem.at()
    inputs = run.draw(0)
    assert torch.equal(run.answer(inputs)["out"], (inputs["h"] + inputs["x"]) * 2)


def test_state_that_forward_overwrites_is_no_input() -> None:
    forward = "self.h.copy_(x); return self.h.to(x.device) * 2"
    problem = imported(module(forward, "torch.rand(5)", "self.h = torch.randn(5)"))
    run = problem.at()
    (x,) = (inputs := run.draw(0)).values()
    assert torch.equal(run.answer(inputs)["out"], x * 2)


def test_the_reference_can_be_compiled_after_a_run_at_another_shape() -> None:
    run, other = imported(BLOCK).at(), 16
    inputs = run.draw(0)
    wanted = run.answer(inputs)["out"]
    run.reference(
        torch.ones(2, other, 8, 8), torch.ones(24, other, 3, 3), *[torch.ones(24)] * 3, c=other
    )
    graphs = []

    def backend(graph: object, _: object) -> object:
        graphs.append(graph)
        return graph

    compiled = torch.compile(run.reference, backend=backend)
    assert torch.allclose(compiled(*inputs.values(), c=run.scope["c"]), wanted)
    assert len(graphs) == 1


def test_a_constructor_may_look_at_its_own_tensors() -> None:
    init = "self.rate = torch.linspace(0, 1, 5)[1].item(); self.fc = nn.Linear(n, n)"
    problem = imported(
        module("return self.fc(x) * self.rate", "torch.rand(n)", init, "n = 1 << 19")
    )
    run = problem.at()
    x, weight, bias = (inputs := run.draw(0)).values()
    assert torch.allclose(run.answer(inputs)["out"], (weight @ x + bias) / 4, atol=1e-6)


def test_structure_and_relations_among_inputs_are_kept() -> None:
    text = module("return x @ y + z", "", sizes="n = 256", given="x, y, z").replace(
        "return []", "x = torch.rand(n, n); return [x, x.triu(), torch.rand(n, n)]"
    )
    problem = imported(text)
    inputs = problem.at().draw(0)
    assert torch.equal(inputs["y"], inputs["x"].triu())
    assert problem.fill("z") is None and "x.triu(), None]" in problem.files["inputs.py"]


def test_inputs_from_numpy_follow_the_seed() -> None:
    inputs = "torch.from_numpy(np.random.rand(n)).float()"
    run = imported(module("return x * 2", inputs, sizes="import numpy as np; n = 256")).at()
    first, second = torch.empty(64), torch.empty(64)
    run.maker(first, seed=7, n=64)
    run.maker(second, seed=7, n=64)
    assert torch.equal(first, second)


@pytest.mark.parametrize(
    ("forward", "words", "fill"),
    [
        ("x.relu()", "is a copy of an input", None),
        ("x.softmax(1)", "stays below", None),
        ("(x - 1).relu()", "is all zeros", None),
        ("(x - 20).relu()", "is all zeros", {"dist": "normal", "std": 32}),
        ("x.cumprod(1)", "nearly all zeros", {"dist": "uniform", "low": 0.99, "high": 1.01}),
        ("x.log()", "is not a number", {"dist": "uniform", "low": 0, "high": 1}),
    ],
)
def test_a_degenerate_problem_gets_better_inputs(forward: str, words: str, fill: object) -> None:
    problem = imported(module(f"return {forward}", ROWS))
    assert words in problem["description"]
    assert problem.fill("x") == fill and problem["allow"] is None


def test_a_mean_that_follows_the_judges_scale_needs_no_inputs_file() -> None:
    problem = imported(module("return x.square().mean()", "torch.rand(32768, 32768)"))
    assert "inputs.py" not in problem.files and problem["allow"] is None


def test_any_other_mean_of_a_billion_values_differs_from_case_to_case() -> None:
    run = imported(module("return (x > 0).float().mean()", "torch.rand(32768, 32768)")).at()
    means = [float(run.answer(run.draw(seed))["out"]) for seed in range(6)]
    assert max(means) > 1.1 * min(means)


@pytest.mark.parametrize(
    ("forward", "allowed"),
    [
        ("x - x", "zeros"),
        ("(x - x.mean(1, keepdim=True)).mean(1)", "zeros"),
        ("x.softmax(1).sum(1)", "constant"),
        ("x.flip(0).flip(0)", "copy"),
    ],
)
def test_a_trivial_function_is_allowed_and_called_so(forward: str, allowed: str) -> None:
    problem = imported(module(f"return {forward}", ROWS))
    assert allowed in problem["allow"] and "trivial" in problem["description"]


def test_backward_gives_each_gradient_that_is_not_zero() -> None:
    problem = imported(BLOCK, backward=True)
    names = ["x", "conv_weight", "norm_weight", "norm_bias"]
    assert list(problem["outputs"]) == [f"grad_{name}" for name in names]
    run = problem.at()
    inputs = run.draw(0)
    got = run.answer(inputs)
    x, weight, bias, scale, shift, seed = (each.requires_grad_() for each in inputs.values())
    F.batch_norm(F.conv2d(x, weight, bias), None, None, scale, shift, training=True).backward(seed)
    for name in names:
        assert torch.allclose(got[f"grad_{name}"], inputs[name].grad, atol=1e-4)


def test_backward_counts_only_the_work_that_the_gradients_need() -> None:
    problem = imported(
        module("return x @ y", "torch.rand(n, n), torch.rand(n, n)", sizes="n = 512", given="x, y"),
        backward=True,
    )
    assert problem["flops"] == "4 * n * n * n"


def test_the_tolerances_are_the_judges() -> None:
    rows = re.findall(
        r"X\(DTYPE_(\w*FLOAT\d\d),.* (\S+)\)", (ROOT / "eval/numerics/element.h").read_text()
    )
    assert {getattr(torch, name.lower()): float(rtol) for name, rtol in rows} == flaws.RTOL


@pytest.mark.parametrize("sentinel", ["-1e4", "-1e9", "torch.finfo(x.dtype).min"])
def test_a_sentinel_hides_no_input(sentinel: str) -> None:
    inputs = "torch.randn(n, n), torch.randn(n, n)"
    forward = f"return (x / 0.7).masked_fill(gate < 1, {sentinel})"
    assert imported(module(forward, inputs, sizes="n = 64", given="x, gate"))["allow"] is None


@pytest.mark.parametrize(
    ("forward", "ignored"),
    [
        ("F.cross_entropy(x, y)", -100),
        ("F.nll_loss(x[:-1].log_softmax(1), y[1:].clone(), ignore_index=-1)", -1),
        ("x.gather(1, y.clamp(min=0)[:, None])[:, 0] * (y != -7)", -7),
        ("x.gather(1, y[:, None])", None),
    ],
)
def test_labels_may_be_the_one_that_a_loss_ignores(forward: str, ignored: int) -> None:
    inputs = "torch.randn(n, k), torch.randint(0, k, (n,))"
    problem = imported(module(f"return {forward}", inputs, sizes="n, k = 64, 32", given="x, y"))
    assert problem.fill("y").get("ignored") == ignored


def test_tf32_is_as_pytorch_would_have_it() -> None:
    def tf32(layer: str, sizes: str = "") -> object:
        text = module("return self.f(x)", "torch.randn(4, 8, 8)", f"self.f = {layer}", sizes)
        return imported(text)["tf32"]

    assert tf32("nn.Conv1d(8, 4, 3)") == "convolutions"
    assert tf32("nn.Conv1d(8, 4, 3)", "torch.backends.cudnn.allow_tf32 = False") is False
    assert tf32("nn.Linear(8, 4)", "torch.set_float32_matmul_precision('high')") is True
    assert tf32("nn.Linear(8, 4)") is False
