"""What a method believes of the entries, before the aggregate has its say."""

from typing import NamedTuple

import numpy as np

from kronplex._types import Array
from kronplex.multiplex.entries import Ledger


class Prior(NamedTuple):
    """The probabilities of entries before they are conditioned on the aggregate and the known.

    Attributes
    ----------
    chances
        (L, units) by the method's model.
    trust
        (units,) the chance that the model holds for a unit; None if it holds for all.
    rates
        (L,) the probabilities where it does not.
    """

    chances: Array
    trust: Array | None = None
    rates: Array | None = None

    def posterior(self, entries: Ledger) -> Array:
        """(L, units) Q."""
        posterior = entries.posterior(self.chances)
        if self.trust is not None:
            plain = entries.posterior(self.drawn(1.0))
            posterior = plain + self.trust * (posterior - plain)
        return posterior

    def drawn(self, lot: float) -> Array:
        """(L, units) the model's chances where its trust exceeds `lot`, and elsewhere the rates."""
        if self.trust is None or self.rates is None:
            return self.chances
        return np.where(self.trust > lot, self.chances, self.rates[:, None])
