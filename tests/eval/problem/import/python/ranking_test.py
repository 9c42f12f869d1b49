"""A whole model's operators and chains."""

from typing import Any

import pytest
import torch
from conftest import imported, module, opened, whole
from kernelite import kernels
from kernelite.importer import convert, ranking, times

NET = whole("""
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.norm = nn.LayerNorm(256)
            self.up, self.down = nn.Linear(256, 1024), nn.Linear(1024, 256)
        def forward(self, x):
            h = self.up(self.norm(x))
            h = (h * torch.sigmoid(h)).view(-1, 1024).relu_()
            return self.down(h).view(x.shape) + x
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.table = nn.Embedding(5000, 256)
            self.blocks = nn.Sequential(Block(), Block(), Block())
        def forward(self, ids):
            return self.blocks(self.table(ids))[:, -1].softmax(-1)
    def get_inputs():
        return [torch.randint(5000, (16, 128))]
    """)


def kernels_of(text: str, **options: Any) -> Any:
    return ranking.rank(opened(text, **options))["kernels"]


def ranked(text: str, top: int = 10) -> Any:
    given = [sum(kernel["bytes"] for kernel in call) for call in kernels_of(text)]
    return ranking.rank(opened(text, times=given, top=top))


def test_each_call_gets_the_kernels_that_a_gpu_would_run() -> None:
    forward = "return F.scaled_dot_product_attention(x, x, (x.relu() @ x).mT)"
    relu, gemm, view, attention = kernels_of(module(forward, "torch.rand(1, 2, 100, 100)"))
    assert relu == [{"kind": "stream", "bytes": 160_000}] and view == []
    assert [gemm[0][size] for size in ("batch", "m", "n", "k")] == [2, 100, 100, 100]
    assert [(kernel["kind"], kernel["flops"]) for kernel in attention] == [("attention", 8e6)]


def test_compiled_code_writes_only_what_a_library_or_the_caller_needs() -> None:
    launches, x = kernels.Launches(), torch.rand(100, 100)
    with torch.no_grad(), launches.recording():
        launches.write(((x * x.sigmoid()) @ x).relu().softmax(-1) + x)
    assert len(launches.eager) == 6
    assert [(each["kind"], each["bytes"] / 40_000) for each in launches.compiled] == [
        ("fused", 2),
        ("gemm", 3),
        ("fused", 3),
    ]


def test_a_gpu_that_pytorch_cannot_use_gives_modelled_times() -> None:
    assert kernels_of(NET, gpu="cuda:99")


def test_chains_end_where_a_result_is_needed_twice_and_repeats_add_up() -> None:
    found = ranked(NET)
    assert [(part["steps"], part["calls"]) for part in found["parts"]][:2] == [
        ("linear, sigmoid, mul, relu", 3),
        ("linear, add", 2),
    ]
    assert sum(part["time_us"] for part in found["parts"]) == pytest.approx(found["time_us"])
    assert len(ranked(NET, top=2)["parts"]) == 2


def test_every_part_is_a_problem_with_axes() -> None:
    problems = {part["steps"]: imported(part["source"]) for part in ranked(NET)["parts"]}
    assert all(problem["axes"] for problem in problems.values())
    run = problems["linear, sigmoid, mul, relu"].at()
    x, weight, bias = (inputs := run.draw(0)).values()
    h = (x @ weight.T + bias).flatten(0, 1)
    assert run.answer(inputs)["out"].allclose((h * h.sigmoid()).relu(), atol=1e-5)


def test_a_recurrent_part_keeps_its_gates() -> None:
    text = module("return self.rnn(x)[0]", "torch.rand(9, 2, 24)", "self.rnn = nn.GRU(24, 32)")
    problem = imported(ranked(text)["parts"][0]["source"])
    rows, hidden = problem.shape("gru_weight_hh_l0")
    assert rows == f"3 * {hidden}"


def test_the_profiler_finds_each_call_of_the_trace() -> None:
    opened(NET)
    subject, found = convert.opened
    measured = times.measured(subject, found, "cpu")
    assert all(measured[call] > 0 for call in found.calls if call.ops)
