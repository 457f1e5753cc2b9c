"""What the search asks of a run, whichever iteration it makes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np

from kronplex._types import Array
from kronplex.wmgm.generator.em.kernels.structs import Parameters
from kronplex.wmgm.generator.em.problem import Problem


def copied(*arrays: Array) -> Callable[[], None]:
    """A call that gives some arrays their present values back."""
    copies = [array.copy() for array in arrays]

    def restore() -> None:
        for array, copy in zip(arrays, copies, strict=True):
            array[...] = copy

    return restore


class Run(ABC):
    """EM from one start. It owns `parameters`, and changes them.

    `classes` are (n, Q) memberships, or (n, K, M) marginals with each node's levels independent.

    Attributes
    ----------
    bound
        The bound after the last iteration, as this iteration reckons it.
    state
        The arrays, besides the parameters, that an iteration changes.
    monotone
        Whether nodes move one at a time, so that the bound cannot fall.
    batch
        How many iterations are worth one call.
    """

    bound: float
    state: tuple[Array, ...]
    monotone = False
    batch = 1

    def __init__(self, problem: Problem, parameters: Parameters, classes: Array) -> None:
        self.problem, self.parameters = problem, parameters
        self._graph, self._model = problem.graph_arrays, problem.model_arrays

    @abstractmethod
    def memberships(self) -> Array:
        """(n, Q) float32."""

    @abstractmethod
    def marginals(self) -> Array:
        """(n, K, M) float32."""

    def carried_to(self, problem: Problem) -> Self:
        """A copy of this run on another graph of the same nodes."""
        return type(self)(problem, self.parameters.copy(), self.memberships())

    def elbo(self, memberships: Array) -> float:
        """The paper's Eq. 3, given the run's own memberships."""
        return self.bound

    def saved(self, iterations: int) -> Callable[[], None]:
        """A call that takes the next so many iterations back."""
        return copied(*self.state, *self.parameters)

    def iterate(self, count: int, step: float, learn: bool) -> Array:
        """Do `count` iterations (an M-step if `learn`, then an E-step) and return their bounds."""
        trace = np.empty(count)
        for iteration in range(count):
            if learn:
                self._maximise(step)
            trace[iteration] = self._sweep(step)
        return trace

    def _measure(self) -> None:
        self.bound = float(self.iterate(1, step=0.0, learn=False)[0])

    @abstractmethod
    def _maximise(self, step: float) -> None: ...

    @abstractmethod
    def _sweep(self, step: float) -> float:
        """Move the nodes by `step` of the way to their update, and return the bound."""
