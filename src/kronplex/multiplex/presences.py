"""Telling a list of presences from a fair sample of the entries.

Every method learns a layer's size from the share of its observed entries that are present. If
absences went unrecorded, that share is 1, and the layer would be given every edge.
"""

import numpy as np

from kronplex._errors import InputError
from kronplex._types import Array
from kronplex.graph.observation import ABSENT, PRESENT, UNOBSERVED, Observation

FEW_PRESENCES = 4
"""Fewer than this, with no absence, are accepted, and taken to say nothing of the layers' sizes."""


def refuse_presences_only(seen: Observation) -> None:
    """Raise InputError if the absences seem to have gone unrecorded, in all layers or in some."""
    if seen.representative or seen.n_layers == 1:
        return
    present = np.count_nonzero(seen.known == PRESENT, axis=0)
    absent = np.count_nonzero(seen.known == ABSENT, axis=0)
    if (present + absent).sum() == seen.known.size:
        return
    suspects = _suspects(seen, present, absent)
    if len(suspects) == 0:
        return
    if not absent.any() and (seen.known == PRESENT).any(axis=1).all():
        raise InputError(
            "every edge is listed with a layer, and no absence is. If this is a whole multiplex, "
            "hide part of it with Multiplex.observe (--observe 0.25). If its edges may be in "
            "further layers, mark the absences that are known with 0, or give the nodes surveyed "
            "in each layer with surveyed= (--surveyed)"
        )
    names = ", ".join(repr(seen.layers[layer]) for layer in suspects[:5])
    raise InputError(
        f"{present[suspects].sum():,} presences but {absent[suspects].sum():,} absences are "
        f"known in layer {names}{', …' if len(suspects) > 5 else ''}, which would put every "
        "edge there. Say where the absences are: mark them with 0, give the nodes surveyed in "
        "each layer with surveyed= (--surveyed), or state that each listed edge has all its "
        "layers listed with complete= (--complete). If the entries are a fair sample as they "
        "stand, say so with representative= (--representative)"
    )


def _suspects(seen: Observation, present: Array, absent: Array) -> Array:
    """The layers that seem to have had only their presences recorded."""
    observed = seen.known != UNOBSERVED
    # A token absence or two, or one entry in twenty, does not make a sample.
    one_sided = absent <= 2 + present / 20
    if not absent.any():
        return np.flatnonzero(present) if present.sum() >= FEW_PRESENCES else np.empty(0, int)
    if (observed.all(axis=1) == observed.any(axis=1)).all():  # whole edges were looked up
        return np.empty(0, int)
    if one_sided.all() and present.sum() >= max(10, 2 * absent.sum()):
        return np.flatnonzero(present)
    # Where the other layers are known to be small, one layer must hold nearly everything.
    shares = (present + 1) / (present + absent + 2)
    doubtful = np.flatnonzero(one_sided & (present >= 15) & (shares.sum() - shares >= 0.25))
    return np.array([layer for layer in doubtful if not _surveyed(seen, observed[:, layer])], int)


def _surveyed(seen: Observation, observed: Array) -> bool:
    """Whether a layer's observed edges are plainly all those among some nodes."""
    # A few scattered edges have no others among their ends either, hence the call for cycles.
    has_cycles = observed.sum() > len(np.unique(seen.ends[observed]))
    return bool(has_cycles and observed[seen.among_ends_of(observed)].all())
