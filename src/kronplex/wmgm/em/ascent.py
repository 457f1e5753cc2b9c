"""Climbing the bound from one start: the choice of iteration, damping and convergence."""

import math
from dataclasses import dataclass, field

import numpy as np

from kronplex._parallel import checkpoint
from kronplex._types import Array
from kronplex.wmgm.em.class_run import ClassRun
from kronplex.wmgm.em.kernels.structs import Parameters
from kronplex.wmgm.em.level_run import LevelRun
from kronplex.wmgm.em.problem import Problem
from kronplex.wmgm.em.run import Run

_ROUNDING = 2e-7  # of the bound, in float32
_SMALLEST_STEP = 1 / 64


@dataclass(eq=False)
class Ascent:
    """A run and its trace, which never falls."""

    run: Run
    trace: list[float] = field(default_factory=list)
    gain: float = math.inf  # of the last iteration, at a full step
    step: float = 1.0
    stalled: bool = False  # the last iteration was given up, as even its shortest step fell

    @property
    def bound(self) -> float:
        return self.run.bound

    def ended_at(self, tolerance: float) -> bool:
        return tolerance > 0 and self.gain < tolerance * max(abs(self.bound), 1)

    def converged_to(self, tolerance: float) -> bool:
        return self.ended_at(tolerance) and not self.stalled

    def settle(self, sweeps: int = 3) -> "Ascent":
        """Let memberships follow the parameters, before the parameters follow them."""
        for _ in range(sweeps):
            self._advance(1, learn=False)
        return self

    def climb(self, max_iterations: int, tolerance: float, rival: float = -math.inf) -> "Ascent":
        """Iterate until an iteration gains less than `tolerance`, relative to the bound.

        Stops early where the gains are too small to overtake `rival`.
        """
        while len(self.trace) < max_iterations:
            before, count = self.bound, min(self.run.batch, max_iterations - len(self.trace))
            self.trace += self._advance(count, learn=True).tolist()
            self.gain = (self.bound - before) / count / self.step
            if self.ended_at(tolerance) or self.bound + 30 * self.gain < rival:
                break
        return self

    def _advance(self, count: int, learn: bool) -> Array:
        """Nodes that move together can overshoot: take such a sweep back, and halve its step."""
        run = self.run
        arrays = [] if run.monotone else [*run.state, *run.parameters]
        saved = [array.copy() for array in arrays]
        while True:
            checkpoint()
            trace = run.iterate(count, self.step, learn)
            self.stalled = not (run.monotone or trace[-1] >= run.bound - _ROUNDING * abs(run.bound))
            if not self.stalled:
                run.bound, self.step = float(trace[-1]), min(1.25 * self.step, 1.0)
                return trace
            for array, old in zip(arrays, saved, strict=True):
                array[...] = old
            if self.step <= _SMALLEST_STEP:
                return np.full(count, run.bound)
            self.step /= 2


def begin(problem: Problem, parameters: Parameters, classes: Array) -> Ascent:
    """A run of the iteration that suits the problem, on a copy of the parameters. See `Run`."""
    kind = ClassRun if problem.costs.exact else LevelRun
    return Ascent(kind(problem, parameters.copy(), classes))
