"""The operator that is exported from problems/everything."""

import unittest

import kernelite_everything as package
import stand_in
import torch


def inputs(rows: int, cols: int) -> list[torch.Tensor]:
    offsets = torch.arange(rows + 1, dtype=torch.int32)
    return [torch.randn(rows, cols), offsets, torch.randn(rows)]


class Operator(unittest.TestCase):
    def assert_right(self, run, x, offsets, total, gain=1.5, eps=None):  # type: ignore
        before = total.clone()
        y, facts = run(x, offsets, total, gain, eps)
        torch.testing.assert_close(y, gain * x + (eps or 0.25) + offsets[1:, None])
        torch.testing.assert_close(total, before + x.sum(1))
        self.assertEqual(facts[1:].tolist(), [100 + len(x) + (32 if x.size(1) <= 2 else 64), 19])

    def test_any_layout_and_alignment(self) -> None:
        x, offsets, total = inputs(4, 8)
        padded = torch.randn(5, 11)
        for rows in x, torch.randn(8, 4).T, padded[:4, :8], padded[1:, 1:9], x[:1].expand(4, 8):
            self.assert_right(package.run, rows, offsets, total)
        self.assert_right(torch.ops.kernelite.everything, x, offsets, torch.randn(9)[1::2], 2, 0.5)
        self.assert_right(package.run, *inputs(1, 2))

    def test_what_was_not_verified_is_refused(self) -> None:
        x, offsets, total = inputs(4, 8)
        for words, arguments in {
            "rows is 9": (*inputs(9, 8), 1.5),
            "pairs is 3": (*inputs(4, 6), 1.5),
            r"x has the shape \[4, 9\]": (*inputs(4, 9), 1.5),
            r"rows \* cols != 7 \* 8": (*inputs(7, 8), 1.5),
            "total has the shape": (x, offsets, total[1:], 1.5),
            "x must be a dense torch.float32": (x.double(), offsets, total, 1.5),
            "of rank 2": (x[None], offsets, total, 1.5),
            "gain is 3": (x, offsets, total, 3),
            "gain needs a value": (x, offsets, total),
            "eps is 0.1": (x, offsets, total, 1.5, 0.1),
        }.items():
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                package.run(*arguments)
        x = torch.randn(4, 11)[:, :8]
        with self.assertRaisesRegex(RuntimeError, "x and total overlap"):
            package.run(x, offsets, x[0, :4], 1.5)

    def test_it_compiles_whole_with_dynamic_shapes(self) -> None:
        compiled = torch.compile(
            lambda *given: package.run(*given), fullgraph=True, dynamic=True, backend="aot_eager"
        )
        for rows, cols in (4, 8), (5, 40), (3, 2):
            self.assert_right(compiled, *inputs(rows, cols))
        marked = inputs(4, 8)  # an error if the operator fixes the size
        for tensor in marked:
            torch._dynamo.mark_dynamic(tensor, 0)
        torch._dynamo.reset()
        self.assert_right(compiled, *marked)
        torch.library.opcheck(package.run, (*inputs(4, 8), 1.5))

    def test_a_gradient_is_an_error(self) -> None:
        x, offsets, total = inputs(4, 8)
        with self.assertRaisesRegex(RuntimeError, "autograd|differentiation"):
            package.run(x.requires_grad_(), offsets, total, 1.5)[0].sum().backward()


stand_in.play_gpu()
unittest.main()
