"""What the analyses of a generator take: a fit, or a model that is known exactly."""

import numpy as np

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.wmgm.model.generator import Model
from kronplex.wmgm.results.fit import Fit
from kronplex.wmgm.uncertainty.posterior import Posterior


def model_of(fitted: object) -> Model:
    if not isinstance(fitted, Fit | Model):
        raise InputError(f"expected a Fit or a Model, not a {type(fitted).__name__}")
    return fitted.model if isinstance(fitted, Fit) else fitted


def posterior_of(fitted: Fit | Model) -> Posterior | None:
    return fitted.posterior if isinstance(fitted, Fit) else None


def central(draws: Array, share: float) -> Array:
    """The low and high ends of the interval that holds this share of the draws, along axis 0."""
    ends: Array = np.quantile(draws, [(1 - share) / 2, (1 + share) / 2], axis=0)
    return ends
