"""The saved format of a reconstruction.

`save` spells the format out: plain values go in the header, and arrays that are not None in the
archive. The probabilities are not stored, as they follow exactly from the prior. To change the
format, add a migration to `_MIGRATIONS`.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from kronplex import _store
from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex.graph.ids import as_ids, pack_ids, unpack_ids
from kronplex.graph.layered import Layered, layer_names
from kronplex.graph.observation import Observation
from kronplex.multiplex.prior import Prior
from kronplex.multiplex.rules import Rules

Result = TypeVar("Result")

KIND = "reconstruction"
_MIGRATIONS: tuple[_store.Migration, ...] = ()


def save(path: FilePath, result: Any, prior: Prior) -> None:
    seen, settings = result.observation, dict(result.settings)
    blocks = settings.get("blocks")
    labelled = blocks is not None and not np.isscalar(blocks)
    facts = {
        "directed": bool(seen.directed),
        "representative": seen.representative,
        "notes": seen.notes,
        "method": result.method,
        "iterations": result.iterations,
        "settings": {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in settings.items()
            if not (labelled and name == "blocks")
        },
        "exclusive": result.exclusive,
        "owner": result.owner,
    }
    arrays = {
        "nodes": pack_ids(seen.nodes),
        "layers": pack_ids(as_ids(seen.layers)),
        "ends": seen.ends,
        "known": seen.known,
        "counts": seen.counts,
        "weights": seen.weights,
        "blocks": pack_ids(as_ids(blocks)) if labelled else None,
        "chances": prior.chances,
        "trust": prior.trust,
        "rates": prior.rates,
    }
    given = {name: array for name, array in arrays.items() if array is not None}
    _store.write(path, KIND, facts, given, _MIGRATIONS)


def load(path: FilePath, build: Callable[..., Result]) -> Result:
    facts, arrays = _store.read(path, KIND, _MIGRATIONS)
    try:
        frame = Layered(
            nodes=unpack_ids(arrays["nodes"]),
            ends=arrays["ends"],
            layers=layer_names(unpack_ids(arrays["layers"]).tolist()),
            directed=facts["directed"],
            notes=tuple(facts["notes"]),
        )
        # The kernels index by these without a check.
        if not 0 <= frame.ends.min() <= frame.ends.max() < frame.n_nodes:
            raise InputError("its edges do not match its nodes")
        seen = Observation.on(
            frame,
            arrays["known"],
            counts=arrays.get("counts"),
            weights=arrays.get("weights"),
            representative=facts["representative"],
        )
        rules = Rules.of(seen, facts["exclusive"], facts["owner"])
        prior = Prior(arrays["chances"], arrays.get("trust"), arrays.get("rates"))
        shapes = (seen.n_layers, rules.n_units), (rules.n_units,), (seen.n_layers,)
        if any(
            part is not None and part.shape != shape
            for part, shape in zip(prior, shapes, strict=True)
        ):
            raise InputError("its probabilities do not match its edges and layers")
        settings = facts["settings"]
        if "blocks" in arrays:
            settings["blocks"] = unpack_ids(arrays["blocks"])
        return build(rules, prior, facts["method"], facts["iterations"], settings)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
