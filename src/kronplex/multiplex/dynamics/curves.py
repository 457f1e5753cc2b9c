"""What the dynamics return: one curve for each run."""

from dataclasses import dataclass

import numpy as np

from kronplex._errors import InputError
from kronplex._types import Array


@dataclass(frozen=True, eq=False, repr=False)
class Curve:
    """A share of the nodes against a control parameter, in independent runs.

    Attributes
    ----------
    x
        (m,) the values of the parameter.
    runs
        (runs, m) the share of the nodes in each run.
    x_label
        What the parameter is.
    y_label
        What is counted.
    """

    x: Array
    runs: Array
    x_label: str
    y_label: str

    @property
    def mean(self) -> Array:
        """(m,) the mean over the runs."""
        mean: Array = self.runs.mean(axis=0)
        return mean

    @property
    def std(self) -> Array:
        """The standard deviation between runs, which the paper's error bars show."""
        std: Array = self.runs.std(axis=0)
        return std

    def band(self, level: float = 0.9) -> tuple[Array, Array]:
        """Bound the runs, point by point.

        Parameters
        ----------
        level
            The share of the runs that lies within the band.

        Returns
        -------
        tuple of ndarray
            The low curve and the high one.
        """
        if not 0 < level <= 1:
            raise InputError(f"level must be above 0 and at most 1, not {level!r}")
        low, high = np.quantile(self.runs, [(1 - level) / 2, (1 + level) / 2], axis=0)
        return low, high

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._summary()})"

    def _summary(self) -> str:
        return (
            f"{self.y_label} {self.mean[-1]:.3f} ± {self.std[-1]:.3f} at {self.x_label} "
            f"{self.x[-1]:g}, {len(self.x):,} points, {len(self.runs):,} runs"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Percolation(Curve):
    """The size of the giant mutually connected component, and where it appears.

    Attributes
    ----------
    thresholds
        (runs,) the occupation probability at which the largest component first holds more than √n
        nodes, within 0.001; 1 where it never does.
    """

    thresholds: Array

    @property
    def threshold(self) -> float:
        """The mean of the runs' thresholds, the paper's p_c."""
        return float(self.thresholds.mean())

    def _summary(self) -> str:
        spread = self.thresholds.std()
        return f"threshold {self.threshold:.3f} ± {spread:.3f}, {super()._summary()}"
