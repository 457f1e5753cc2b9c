"""Draws of the parameters from their posterior, and intervals from them."""

from dataclasses import dataclass, fields, replace

import numpy as np

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.wmgm.model.generator import Model

MOST_R_HAT = 1.05
LEAST_EFFECTIVE_SIZE = 100


@dataclass(frozen=True, eq=False)
class Values:
    """A value for each parameter of a model. Those that the model lacks are None."""

    lengths: Array
    probabilities: Array
    weight_ratios: Array | None
    false_edge_rate: Array | None


PARAMETERS = [field.name for field in fields(Values)]


@dataclass(frozen=True, eq=False)
class Interval:
    """The ends of each parameter's central credible interval."""

    low: Values
    high: Values


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Values):
    """The parameters of the Gibbs sampler's kept sweeps, with the draws on each first axis.

    Attributes:
        labels: (a few draws, n) the classes of all nodes at once. Unlike the memberships, they show
            which nodes move together.
        label_draws: The draw of the parameters that goes with each row of `labels`.
        identified: False where the draws are too unlike each other for their mean to be a generator
            of the graph, as when a graph has no classes to find.
        r_hat: The largest split R-hat of any parameter.
        effective_size: The least effective sample size of any parameter.
        chains: The number of chains, whose draws follow one another.
        sweeps: The sweeps of each chain, the discarded ones included.
        tied_levels: Groups of levels that the data cannot tell apart. Within a group, only how
            often each base class occurs has a meaning, and the memberships say no more than that.
    """

    labels: Array
    label_draws: Array
    identified: bool
    r_hat: float
    effective_size: float
    chains: int
    sweeps: int
    tied_levels: tuple[tuple[int, ...], ...]

    @property
    def converged(self) -> bool:
        """Whether R-hat is below 1.05 and the effective sample size at least 100."""
        return has_mixed(self.r_hat, self.effective_size)

    def joint_draw(self, mean: Model, number: int) -> tuple[Model, Array]:
        """A row of `labels`, and the model that was drawn with it."""
        at = self.label_draws[number]
        drawn = {name: each[at] for name in PARAMETERS if (each := getattr(self, name)) is not None}
        if mean.variant.degree_corrected:
            scale = drawn["probabilities"].max()
            drawn["probabilities"] = drawn["probabilities"] / scale
            drawn["propensities"] = mean.propensities_of(self.labels.shape[1]) * scale ** (
                mean.levels / 2
            )
        return replace(mean, **drawn), self.labels[number]

    def interval(self, level: float) -> Interval:
        check_level(level)
        draws = [getattr(self, name) for name in PARAMETERS]

        def end(share: float) -> Values:
            ends = [None if each is None else np.quantile(each, share, axis=0) for each in draws]
            return Values(*ends)  # type: ignore[arg-type]

        return Interval(end((1 - level) / 2), end((1 + level) / 2))

    def __repr__(self) -> str:
        mixing = f"R-hat {self.r_hat:.3f}, effective size {self.effective_size:,.0f}"
        return f"Posterior({len(self.lengths):,} draws, {mixing})"


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"an interval's level must lie between 0 and 1, not {level}")


def has_mixed(r_hat: float, effective_size: float) -> bool:
    return r_hat < MOST_R_HAT and effective_size >= LEAST_EFFECTIVE_SIZE
