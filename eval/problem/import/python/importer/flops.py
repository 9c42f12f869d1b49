"""The traced FLOPs as an expression over the axes."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from .costs import Factors
from .formulas import Fitter, Series, Term
from .probes import Point
from .space import Space
from .trace import Trace

LONGEST_EXPRESSION = 600


def _by_place(found: Trace) -> dict[tuple[str, int, int], list[Factors]]:
    places = defaultdict(list)
    for op in found.ops:
        if op.cost.flops != (0,):
            places[op.name, op.line, len(op.cost.flops)].append(op.cost.flops)
    return places


def _products(traces: list[Trace]) -> Iterator[list[Series]]:
    """The factors of each operator. Those of a loop over a size have its length as one more."""
    places = [_by_place(found) for found in traces]
    for place in places[0]:
        visits = [each[place] for each in places]
        counts = tuple(map(len, visits))
        if len(set(counts)) == 1:
            yield from (list(zip(*same)) for same in zip(*visits))
        else:
            yield [counts, *zip(*(each[0] for each in visits))]


def sizes_within(traces: list[Trace]) -> list[Series]:
    """The sizes of the tensors between the inputs and the outputs, where all traces have them."""
    if any(_by_place(found).keys() != _by_place(traces[0]).keys() for found in traces):
        return []
    return list(dict.fromkeys(series for product in _products(traces) for series in product))


def _exact(original: Trace, samples: list[tuple[Point, Trace]]) -> list[Term] | None:
    # A size of 1 can send a call to other operators, which do the same work.
    places = _by_place(original).keys()
    points, traces = zip(*(each for each in samples if _by_place(each[1]).keys() == places))
    if 2 * len(points) < len(samples):
        return None
    fitter = Fitter(points, certain=False)
    fitter.learn(sizes_within(list(traces)))
    total: Counter[tuple[str, ...]] = Counter()
    for product in _products(list(traces)):
        terms = [term for series in product if (term := fitter.fit(series))]
        if len(terms) < len(product):
            return None
        whole = math.prod(terms, start=Term(1))
        total[whole.factors] += whole.coefficient
    return [Term(coefficient, factors) for factors, coefficient in total.items()]


def _power_law(space: Space) -> str:
    """Right at the file's own sizes, and growing about as the FLOPs do."""
    factors, scale = [], float(space.original.flops)
    for axis in space.axes:
        value = axis.values[(len(axis.values) - 1) // 2]
        if (found := space.trace({axis: value})) and found.flops:
            power = round(math.log(found.flops / space.original.flops, value / axis.high))
            factors += [axis.name] * power
            scale /= axis.high**power
    return " * ".join([repr(scale), *factors])


def formula(space: Space, samples: list[tuple[Point, Trace]], names: dict[str, str]) -> int | str:
    """`names` has the derived axis that stands for an expression."""
    if not space.axes or not space.original.flops:
        return space.original.flops
    terms = [
        Term(term.coefficient, tuple(names.get(factor, factor) for factor in term.factors))
        for term in _exact(space.original, samples) or []
    ]
    text = " + ".join(map(str, terms))
    return text if 0 < len(text) <= LONGEST_EXPRESSION else _power_law(space)
