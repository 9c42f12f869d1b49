"""Finds the expression over the axes that gives a size at every sampled shape."""

from __future__ import annotations

import ast
import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .probes import Axis, Point

LARGEST_DIVISOR = 1024
LARGEST_OFFSET = 4  # added to a product, as a class token is to an image's patches

Series = tuple[int, ...]  # a value for each sample


@dataclass(frozen=True)
class Term:
    """A number times expressions. Division is C's, of numbers that are not negative."""

    coefficient: int
    factors: tuple[str, ...] = ()

    def __mul__(self, other: Term) -> Term:
        factors = tuple(sorted(self.factors + other.factors))
        return Term(self.coefficient * other.coefficient, factors)

    def __str__(self) -> str:
        parts = [str(self.coefficient)] * (self.coefficient != 1 or not self.factors)
        parts += self.factors
        return parts[0] if len(parts) == 1 else " * ".join(map(grouped, parts))

    @property
    def json(self) -> int | str:
        return str(self) if self.factors else self.coefficient


def grouped(text: str) -> str:
    return f"({text})" if " " in text else text


def _plus(text: str, number: int) -> str:
    return f"{text} {'+' if number > 0 else '-'} {abs(number)}" if number else text


def _times(number: int, text: str) -> str:
    return str(Term(number, (text,)))


_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


def evaluate(expression: float | str, names: Mapping[str, float]) -> Any:
    """The value of an expression that the importer wrote, as problem.json means it.

    The sandboxed Python cannot call eval/problem/expr_eval.c.
    """

    def value(node: Any) -> Any:
        if isinstance(node, ast.Call):
            return math.sqrt(value(node.args[0]))
        if not isinstance(node, ast.BinOp):
            return names[node.id] if isinstance(node, ast.Name) else ast.literal_eval(node)
        left, right = value(node.left), value(node.right)
        divide = operator.floordiv if type(left) is type(right) is int else operator.truediv
        return _OPERATORS.get(type(node.op), divide)(left, right)

    return value(ast.parse(str(expression), mode="eval").body)


def _format_stairs(name: str, slope: int, shift: int, divisor: int) -> str:
    """(slope * name + shift) / divisor"""
    scaled = _times(slope, name)
    if divisor == 1:
        return _plus(scaled, shift)
    if shift % divisor == 0:
        return _plus(f"{scaled} / {divisor}", shift // divisor)
    return f"({_plus(scaled, shift)}) / {divisor}"


def _stairs(axis: Axis, pairs: list[tuple[int, int]], certain: bool) -> str | None:
    """Fits a size like a convolution's output. If `certain`, no other may fit the samples."""
    (x0, y0), (x1, y1) = pairs[0], pairs[-1]
    for divisor in range(1, LARGEST_DIVISOR + 1):
        slope = max(round(divisor * (y1 - y0) / (x1 - x0)), 1)
        gaps = [divisor * y - slope * x for x, y in pairs]
        least, most = max(gaps), min(gaps) + divisor - 1
        if least > most:
            continue
        ends = ((slope * x + least, slope * x + most) for x in axis.values[:divisor])
        if certain and any(low // divisor != high // divisor for low, high in ends):
            return None
        whole = most - most % divisor
        return _format_stairs(axis.name, slope, max(whole, least), divisor)
    return None


class Fitter:
    def __init__(self, points: Sequence[Point], certain: bool) -> None:
        self.certain = certain
        self.axes = {axis: tuple(point[axis] for point in points) for axis in points[0]}
        self.known: dict[Series, Term | None] = {}
        self.atoms: dict[Series, Term] = {}  # what products are made of
        self.learn(self.axes.values())

    def learn(self, candidates: Iterable[Series]) -> None:
        """Sizes that may be factors of others."""
        for series in candidates:
            if series not in self.atoms and (term := self._of_one_axis(series)):
                self.atoms[series] = term

    def _of_one_axis(self, series: Series) -> Term | None:
        for axis, values in self.axes.items():
            pairs = sorted(set(zip(values, series)))
            steps = [(b[0] - a[0], b[1] - a[1]) for a, b in zip(pairs, pairs[1:])]
            if all(run > 0 and rise >= 0 for run, rise in steps) and pairs[0][1] < pairs[-1][1]:
                if term := self._rising(axis, pairs, math.gcd(*(rise for _, rise in steps))):
                    return term
        return None

    def _rising(self, axis: Axis, pairs: list[tuple[int, int]], rise: int) -> Term | None:
        if all(y % x == 0 and y // x == pairs[0][1] // pairs[0][0] for x, y in pairs):
            return Term(pairs[0][1] // pairs[0][0], (axis.name,))
        if text := _stairs(axis, pairs, self.certain):
            return Term(1, (text,))
        rest = pairs[0][1] % rise
        if rise > 1 and (text := _stairs(axis, [(x, y // rise) for x, y in pairs], self.certain)):
            return Term(1, (_plus(_times(rise, text), rest),)) if rest else Term(rise, (text,))
        return None

    def _product(self, series: Series) -> Term | None:
        for atom, term in self.atoms.items():
            if all(part > 0 and whole % part == 0 for whole, part in zip(series, atom)):
                if rest := self.fit(tuple(whole // part for whole, part in zip(series, atom))):
                    return term * rest
        return None

    def _sum(self, series: Series) -> Term | None:
        """Fits a sum of multiples of axes, as in a concatenation."""
        rows = torch.tensor([*self.axes.values(), (1,) * len(series)], dtype=torch.float64).T
        solution = torch.linalg.pinv(rows) @ torch.tensor(series, dtype=torch.float64)
        *counts, rest = map(round, solution.tolist())
        sums = (sum(map(operator.mul, counts, row)) + rest for row in zip(*self.axes.values()))
        if tuple(sums) != series or min(counts) < 0:
            return None
        parts = (_times(count, axis.name) for count, axis in zip(counts, self.axes) if count)
        return Term(1, (_plus(" + ".join(parts), rest),))

    def _shifted_product(self, series: Series) -> Term | None:
        for offset in range(1, min(LARGEST_OFFSET + 1, *series)):
            if term := self._product(tuple(value - offset for value in series)):
                return Term(1, (_plus(str(term), offset),))
        return None

    def fit(self, series: Series) -> Term | None:
        if len(set(series)) == 1:
            return Term(series[0])
        if series not in self.known:
            self.known[series] = None  # while it is being worked out
            ways = (
                self.atoms.get,
                self._of_one_axis,
                self._product,
                self._sum,
                self._shifted_product,
            )
            self.known[series] = next(filter(None, (way(series) for way in ways)), None)
        return self.known[series]
