"""A whole model's operators and chains."""

from typing import Any

import pytest
from conftest import imported, module, opened, whole
from kernelite.importer import convert, ranking, times

CHIP = {"bandwidth": 1e12, "peak_flops": {"float32": 1e13}}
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


def ranked(text: str, top: int = 10) -> Any:
    return ranking.rank(opened(text, chip=CHIP, launch_us=2, top=top))


def test_a_modelled_time_is_a_launch_and_the_speed_of_light() -> None:
    found = ranked(module("return (x @ x).relu()", "torch.rand(1000, 1000)"))
    assert not found["measured"]
    assert {row["name"]: row["time_us"] for row in found["operators"]} == pytest.approx(
        {"matmul": 2 + 2e9 / 1e7, "relu": 2 + 8e6 / 1e6}
    )


def test_a_gpu_that_pytorch_cannot_use_gives_modelled_times() -> None:
    request = opened(NET, chip=CHIP, launch_us=2, top=1, gpu="cuda:99")
    assert not ranking.rank(request)["measured"]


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
