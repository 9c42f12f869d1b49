"""What is wrong with a file is told with its line."""

import pytest
from conftest import imported, module, refusal

X = "torch.rand(64)"


@pytest.mark.parametrize(
    ("text", "start"),
    [
        (module("return x", X, sizes="n = = 1"), "m.py:2: SyntaxError"),
        (module("return x", X, sizes="import absent"), "m.py:2: ModuleNotFoundError"),
        (module("return x", X, init="1 / 0"), "m.py:5: ZeroDivisionError"),
        (module("return x @ torch.ones(3)", X), "m.py:6: RuntimeError"),
        (module("return x[x > 0]", X), "m.py:6: this needs a tensor's values"),
        (module("return x if x.sum() > 0 else -x", X), "m.py:6: this needs a tensor's values"),
        (module("return x + torch.randn_like(x)", X), "m.py:6: the result depends on the random"),
        (module("return x + w", X, sizes=f"w = {X}"), "m.py:2: the result depends on the random"),
        (module("return F.dropout(x)", X), "m.py:6: the result depends on the random"),
        (module("return torch.fft.fft(x)", X), "m.py:6: this makes a torch.complex64"),
        (module("return x", "torch.rand([1] * 9)"), "m.py:7: this makes a tensor of"),
        (module("return x", "torch.rand(0, 8)"), "m.py:7: this makes a tensor of"),
        (module("return x", f"{X}, object()", given="x, y"), "m.py:7: the argument `y`"),
        (module("return x", f"{X}, {X}"), "m.py:7: what `get_inputs` returns does not suit"),
        (module("return 3", X), "m.py:3: what forward returns holds no tensor"),
        (module("return (-1 - x * x).sqrt()", X), "m.py:3: the result is NaN"),
        (module("return sum(x)", f"{X} for _ in range(2)"), "m.py:7: what `get_inputs`"),
        (module("return sum(x)", f"[{X}] * 256"), "m.py:3: the model has 257 tensors"),
        (module("return torch.ones(x)", "8"), "m.py:7: it gives no tensor"),
        (module("return run(x)", X, sizes="run = torch.tanh"), "m.py:2: reference.py needs"),
        ("import torch", "m.py lacks a class `Model`"),
    ],
)
def test_refusal(text: str, start: str) -> None:
    assert refusal(text).startswith(start)


def test_backward_needs_a_gradient() -> None:
    assert "has no gradient" in refusal(module("return x.argmax()", X), backward=True)


def test_names_that_a_problem_cannot_have_are_changed() -> None:
    problem = imported(
        module(
            "return seed * größe + self.seed",
            "torch.rand(weight), torch.rand(weight)",
            "self.seed = nn.Parameter(torch.ones(()))",
            "weight = 64",
            given="seed, größe",
        )
    )
    assert list(problem["inputs"]) == ["seed_2", "gr_e", "seed_3"]
    assert list(problem["axes"]) == ["seed_2_dim0"]
