"""The record of how well a fit predicts, and of how its model was chosen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HeldOut:
    """Scores on a hidden tenth of the graph, of the fit's model and of the degrees alone.

    Attributes
    ----------
    n_edges
        The hidden edges that were scored.
    auc, degrees_auc
        The chance that a hidden edge is ranked above a non-edge.
    log_loss, degrees_log_loss
        Nats a pair.
    bits, degrees_bits
        The mean log₂ of a hidden edge's chance over that of the average pair. NaN in fits of
        release 0.1.
    """

    n_edges: int
    auc: float
    log_loss: float
    degrees_auc: float
    degrees_log_loss: float
    bits: float
    degrees_bits: float

    @property
    def beats_degrees(self) -> bool:
        """Whether the AUC is higher by 0.01 and by more than noise, and the log loss lower."""
        noise = 2 * (self.auc * (1 - self.auc) / self.n_edges) ** 0.5
        # Where degrees are even, a hidden edge shows as a shortfall: they then predict in reverse.
        clear = self.auc - max(self.degrees_auc, 1 - self.degrees_auc) > max(0.01, noise)
        return clear and self.log_loss < self.degrees_log_loss


@dataclass(frozen=True)
class Candidate:
    """A model that was tried.

    Attributes
    ----------
    parameters
        The number of its free parameters.
    auc, log_loss, bits
        Of the hidden pairs, as in `HeldOut`; NaN if there were too few.
    loss
        What the choice went by, in nats a pair. It is the log loss of the hidden pairs and of their
        weights. If nothing could be hidden, it is minus the penalised bound.
    """

    base: int
    levels: int
    degree_corrected: bool
    spurious: bool
    parameters: int
    auc: float
    log_loss: float
    loss: float
    bits: float


@dataclass(frozen=True)
class Selection:
    """The models that were tried, and whether K was still gaining when it reached its cap."""

    candidates: tuple[Candidate, ...] = ()
    capped: bool = False
