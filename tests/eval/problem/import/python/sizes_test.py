"""From a file's numbers to axes, shapes and FLOPs."""

import random

import pytest
import torch
from conftest import imported, module, whole
from kernelite.importer.formulas import Fitter, evaluate
from kernelite.importer.probes import Axis
from kernelite.importer.space import CHEAP_ELEMENTS

LINEAR = module(
    "return self.fc(x)",
    "torch.rand(rows, n)",
    "self.fc = nn.Linear(n, m)",
    "rows, n, m = 1000, 2 ** 14, 4095",
)


def test_axes_reach_the_original_and_keep_its_alignment() -> None:
    problem = imported(LINEAR)
    assert problem["axes"] == {
        "rows": {"min": 8, "max": 1000, "multiple_of": 8},
        "n": {"min": 64, "max": 16384, "multiple_of": 64},
        "m": {"min": 1, "max": 4095},
    }
    assert problem["workloads"] == [{"rows": 1000, "n": 16384, "m": 4095}]
    assert problem.shape("fc_weight") == ["m", "n"]
    assert evaluate(problem["flops"], {"rows": 8, "n": 64, "m": 5}) == 2 * 8 * 64 * 5


def test_exact_pins_them() -> None:
    problem = imported(LINEAR, exact=True)
    assert problem["axes"] == {"rows": 1000, "n": 16384, "m": 4095}
    assert problem["workloads"] == [{}]


def test_terabytes_are_never_allocated_and_the_smallest_shape_is_cheap() -> None:
    problem = imported(module("return x.relu()", "torch.rand(1024, 1024, 1024, 1024)"))
    run = problem.at()
    assert list(problem["axes"]) == ["x_dim0", "x_dim1", "x_dim2", "x_dim3"]
    assert 2 * run.draw(0)["x"].numel() <= CHEAP_ELEMENTS


def test_sizes_in_tuples_objects_and_both_functions() -> None:
    problem = imported(
        whole("""
        from dataclasses import dataclass
        @dataclass
        class Config:
            width: int
        shape: tuple = (96, 4 * 16)
        config = Config(width=shape[1])
        widths = []
        widths.append(config.width * 2)
        class Model(nn.Module):
            def __init__(self, config, hidden, last):
                super().__init__()
                self.net = nn.Sequential(nn.Linear(config.width, hidden), nn.Linear(hidden, last))
            def forward(self, x):
                return self.net(x)
        def get_inputs():
            return [torch.randn(*shape, device="cuda").cuda()]
        def get_init_inputs():
            return [config, widths[0], 40]
        if __name__ == "__main__":
            raise SystemExit
        """)
    )
    assert problem.shape("net_0_weight") == ["2 * x_dim1", "x_dim1"]
    assert problem.shape("out") == ["x_dim0", "net_1_weight_dim0"]
    run = problem.at(x_dim1=32)
    assert run.answer(run.draw(0))["out"].shape == (32, 8)


def test_a_convolution_keeps_its_window_and_groups_and_derives_its_output() -> None:
    problem = imported(
        module(
            "return F.max_pool2d(self.conv(x), 2)",
            "torch.rand(2, channels, height, width)",
            "self.conv = nn.Conv2d(channels, channels, window, stride=3, groups=groups)",
            "channels, groups, height, width, window = 36, 9, 301, 200, 11",
        )
    )
    assert set(problem["workloads"][0]) == {"channels", "height", "width"}
    assert problem["axes"]["channels"]["multiple_of"] % 9 == 0
    assert problem["axes"]["height"]["min"] == 14
    for height in range(14, 302):
        assert (
            evaluate(problem["axes"]["out_height"], {"height": height})
            == ((height - 11) // 3 + 1) // 2
        )


def test_heads_divide_the_width_and_a_mask_is_no_input() -> None:
    problem = imported(
        module(
            "n = x.shape[0]; return self.att(x, x, x, attn_mask=self.mask[:n, :n])[0]",
            "torch.rand(length, width)",
            "self.att = nn.MultiheadAttention(width, 3); "
            "self.register_buffer('mask', torch.ones(99, 99).triu(1).bool())",
            "length, width = 50, 75",
        )
    )
    assert problem["axes"]["width"] == {"min": 3, "max": 75, "multiple_of": 3}
    assert "mask" not in problem["inputs"] and "`mask`" in problem["description"]
    run = problem.at(length=10, width=6)
    inputs = run.draw(0)
    first = run.answer(inputs)["out"][0]
    inputs["x"][1:] += 1
    assert torch.allclose(run.answer(inputs)["out"][0], first)


def test_sizes_that_must_agree_are_one_axis() -> None:
    text = module(
        "return x + y.repeat(2)",
        "torch.rand(a), torch.rand(b)",
        sizes="a = 512; b = 256",
        given="x, y",
    )
    problem = imported(text)
    assert (problem.shape("x"), problem.shape("y")) == (["2 * b"], ["b"])


def test_no_shape_takes_another_branch() -> None:
    forward = "return x + y if x.shape == y.shape else x.sum() * y"
    text = module(forward, "torch.rand(a), torch.rand(b)", sizes="a = 999; b = 501", given="x, y")
    problem = imported(text)
    ranges = problem["axes"] or {}
    a, b = (
        range(ranges[n]["min"], ranges[n]["max"] + 1) if n in ranges else [n]
        for n in (*problem.shape("x"), *problem.shape("y"))
    )
    assert not set(a) & set(b)


def test_a_size_with_no_expression_pins_its_axis() -> None:
    text = module("return x[:, : int(n**0.5)] * 2", "torch.rand(m, n)", sizes="m, n = 64, 901")
    problem = imported(text)
    assert list(problem["axes"]) == ["m"]
    assert problem.shape("out") == ["m", 30]


def test_normalising_is_never_over_a_few_values() -> None:
    text = module("return F.layer_norm(x, [n])", "torch.rand(9, n)", sizes="n = 1001")
    assert imported(text)["axes"]["n"]["min"] == 8


def test_flops_of_a_loop_and_of_a_recurrent_layer() -> None:
    loop = whole("""
        class Model(nn.Module):
            def forward(self, xs, h):
                for x in xs:
                    h = torch.tanh(x @ h)
                return h
        steps, n = 21, 32
        def get_inputs():
            return [torch.randn(steps, n, n), torch.randn(n, n)]
        """)
    assert evaluate(imported(loop)["flops"], {"steps": 5, "n": 16}) == 5 * (2 * 16**3 + 16**2)
    layer = "self.rnn = nn.LSTM(n, n, 2, bidirectional=True, batch_first=True)"
    problem = imported(module("return self.rnn(x)", "torch.rand(3, t, n)", layer, "t, n = 900, 64"))
    assert [problem.shape(name) for name in problem["outputs"]] == [
        [3, "t", "2 * n"],
        *[[4, 3, "n"]] * 2,
    ]
    products = 2 * 3 * 900 * 2 * 4 * 64 * (2 * 64 + 3 * 64)
    assert evaluate(problem["flops"], {"t": 900, "n": 64}) == pytest.approx(products, rel=0.02)


@pytest.mark.parametrize("seed", range(40))
def test_an_expression_that_is_found_holds_between_the_samples(seed: int) -> None:
    rng = random.Random(seed)
    axis = Axis({}, 960, 1, alignment=rng.choice([1, 4, 16]), low=96, name="n")
    layers = [(rng.randint(1, 5), rng.randint(1, 3), rng.random() < 0.3) for _ in range(2)]

    def size(n: int) -> int:
        for window, stride, transposed in layers:
            n = (n - 1) * stride + window if transposed else (n - window) // stride + 1
        return n

    values = [96, 960, *axis.values[:12], *rng.sample(axis.values, 6)]
    term = Fitter([{axis: n} for n in values], certain=True).fit(tuple(map(size, values)))
    assert term and all(evaluate(str(term), {"n": n}) == size(n) for n in axis.values)
