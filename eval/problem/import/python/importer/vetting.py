"""Runs a draft on real values at small shapes, to choose inputs on which it is worth judging."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

from . import fills, flaws, glue, runner, structure
from .draft import Draft
from .flaws import Flaw
from .formulas import evaluate
from .probes import Point
from .problem_json import problem_json
from .templates import Templates


@dataclass(frozen=True)
class Budget:
    elements: int
    flops: int


SMALL = Budget(1 << 18, 1 << 25)
LONG = Budget(1 << 22, 1 << 29)  # for a reduction, whose result may flatten only as it grows
MOST = Budget(1 << 25, 1 << 33)  # a model whose smallest shape is past this is not run
ALL_RUNS = Budget(1 << 28, 1 << 34)  # for trying each input in turn
REDUCTION = 16
LEAST_BATCH = 4
FEW_OUTPUT_ELEMENTS, JUDGE_SCALE = 64, 2**0.25  # as in eval/judge/cases/input_spec.c


@dataclass
class Findings:
    recipe: fills.Recipe = fills.Recipe()
    tried: bool = False
    flaw: Flaw | None = None  # that no recipe mends
    mended: Flaw | None = None  # that the first recipe had
    own_flaw: Flaw | None = None  # on the file's own inputs, if others were chosen
    noise: list[str] = field(default_factory=list)
    unused: list[str] | None = None  # None if that was too much work to find


def _fits(draft: Draft, point: Point, budget: Budget, runs: int = 1) -> bool:
    flops = evaluate(draft.flops, draft.scope(point))
    return runs * draft.elements(point) <= budget.elements and runs * flops <= budget.flops


def _within(draft: Draft, budget: Budget) -> Point:
    """The file's own shape, shrunk: first its batch, which tells least, then its longest axes."""
    point, batch = draft.space.highest, draft.space.batch()
    while not _fits(draft, point, budget):
        loose = [axis for axis in point if point[axis] > axis.low]
        if not loose:
            break
        axis = max(loose, key=lambda a: (point[a] >= 2 * LEAST_BATCH and a is batch, point[a]))
        point[axis] = max(point[axis] // 2 // axis.step * axis.step, axis.low)
    return point


def _reduction(draft: Draft, point: Point) -> float:
    """How many values there are, at the most, for each one of the outputs."""
    found = draft.space.trace(point) or draft.trace
    sizes = [op.elements for op in found.ops] + [math.prod(item.shape) for item in found.items]
    judged = found.outputs + [item for item in found.inputs if item.changed]
    return max(sizes) / sum(math.prod(item.shape) for item in judged)


def _scaled_sample(run: runner.Runner, first: flaws.Sample) -> flaws.Sample | None:
    """The judge varies the scale of its own distributions where the outputs are few, which spares
    an inputs.py. This is the sample at another scale, if that changes the outputs."""
    inputs, answer = first
    free = [name for name, tensor in run.problem["inputs"].items() if "fill" not in tensor]
    if not free or sum(tensor.numel() for tensor in answer.values()) > FEW_OUTPUT_ELEMENTS:
        return None
    other = run.answer(inputs | {name: inputs[name] * JUDGE_SCALE for name in free})
    same = all(flaws.is_close(other[name], answer[name]) for name in answer)
    return None if same else ({}, other)


class _Vetting:
    def __init__(self, draft: Draft, templates: Templates) -> None:
        self.draft, self.templates = draft, templates
        self.name = draft.space.model_file.script.name
        self.reference = runner.load(self.name, glue.reference(draft, templates))
        self.small = _within(draft, SMALL)
        self.whole = _reduction(draft, draft.space.highest)
        self.long = _within(draft, LONG) if self.whole > REDUCTION else self.small
        self._flaws: dict[Any, Flaw | None] = {}

    def runner(self, recipe: fills.Recipe, point: Point) -> runner.Runner:
        maker = runner.load("inputs.py", structure.inputs(self.draft, recipe, self.templates))
        sizes = {axis.name: value for axis, value in point.items()}
        return runner.Runner(problem_json(self.draft, recipe), sizes, self.reference, maker)

    def _flaw_at(self, recipe: fills.Recipe, point: Point) -> Flaw | None:
        run = self.runner(recipe, point)
        samples = [(inputs := run.draw(0), run.answer(inputs))]
        is_few = sum(tensor.numel() for tensor in samples[0][1].values()) < 16
        samples += [({}, run.answer(run.draw(seed))) for seed in range(1, 5 if is_few else 1)]
        is_varied = any(fills.is_varied(item, recipe) for item in self.draft.inputs)
        if scaled := _scaled_sample(run, samples[0]):
            samples, is_varied = [*samples, scaled], True
        averaging = 1 if is_varied else max(self.whole / _reduction(self.draft, point), 1)
        return flaws.find(samples, averaging, flaws.noise(run, samples[0]))

    def key(self, recipe: fills.Recipe) -> str:
        """A text that is equal for recipes that give the same inputs."""
        maker = structure.inputs(self.draft, recipe, self.templates)
        return f"{problem_json(self.draft, recipe)} {maker}"

    def flaw(self, recipe: fills.Recipe) -> Flaw | None:
        """The flaw at the longer shape. The shorter one is enough to show NaN or zeros."""
        key = self.key(recipe)
        if key not in self._flaws:
            flaw = self._flaw_at(recipe, self.small)
            if flaw not in (Flaw.NAN, Flaw.ZEROS) and self.long != self.small:
                flaw = self._flaw_at(recipe, self.long)
            self._flaws[key] = flaw
        return self._flaws[key]

    def serious_flaw(self, recipe: fills.Recipe) -> Flaw | None:
        """The judge's tolerance follows the size of the outputs, so small ones are no trouble."""
        return None if self.flaw(recipe) is Flaw.TINY else self.flaw(recipe)

    def choose(self) -> fills.Recipe:
        sound = (recipe for recipe in fills.RECIPES if self.serious_flaw(recipe) is None)
        defined = (recipe for recipe in fills.RECIPES if self.flaw(recipe) is not Flaw.NAN)
        if recipe := next(sound, None) or next(defined, None):
            return recipe
        script = self.draft.space.model_file.script
        message = "the result is NaN on the file's own inputs, and on all others that were tried"
        raise script.refusal(script.line_of("Model"), message)


def vet(draft: Draft, templates: Templates) -> Findings:
    if not _fits(draft, draft.space.lowest, MOST):
        return Findings()
    tried = _Vetting(draft, templates)
    recipe, own = tried.choose(), fills.Recipe(as_in_file=True)
    run = tried.runner(recipe, tried.small)
    first = (inputs := run.draw(0), run.answer(inputs))
    noise = flaws.noise(run, first)
    can_afford = _fits(draft, tried.small, ALL_RUNS, len(inputs))
    return Findings(
        recipe,
        tried=True,
        flaw=tried.serious_flaw(recipe),
        mended=tried.serious_flaw(fills.RECIPES[0]) if recipe != fills.RECIPES[0] else None,
        own_flaw=tried.flaw(own) if tried.key(own) != tried.key(recipe) else None,
        noise=noise,
        unused=flaws.unused(run, first, noise) if can_afford else None,
    )
