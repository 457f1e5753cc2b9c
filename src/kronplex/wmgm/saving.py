"""A fit in a file. The names of the result classes' fields are the format."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from kronplex import _store
from kronplex._errors import InputError
from kronplex._types import Array, FilePath
from kronplex.graph.ids import pack_ids, unpack_ids
from kronplex.wmgm.model import Model
from kronplex.wmgm.posterior import Posterior
from kronplex.wmgm.result import Candidate, Fit, HeldOut, Variational

_KIND = "fit"
_CLASSES = {
    each.__name__: each for each in (Candidate, Fit, HeldOut, Model, Posterior, Variational)
}


def save(fit: Fit, path: FilePath) -> None:
    arrays: dict[str, Array] = {}
    facts = _encode(replace(fit, nodes=pack_ids(fit.nodes)), "fit", arrays)
    _store.write(path, _KIND, facts, arrays)


def load(path: FilePath) -> Fit:
    """Open a file that `fit.save` wrote. Nothing in the file is run."""
    facts, arrays = _store.read(path, _KIND)
    try:
        packed = _decode(facts, arrays)
        fit: Fit = replace(packed, nodes=unpack_ids(packed.nodes))
        if fit.memberships.shape != (len(fit.nodes), fit.model.n_classes):
            raise InputError("its memberships do not match its nodes and model")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    return fit


def _encode(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """JSON for a value, whose arrays go into `arrays` under their dotted names."""
    if isinstance(value, np.ndarray):
        name = next((key for key, saved in arrays.items() if saved is value), name)
        arrays[name] = value
        return {"array": name}
    if is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"class": type(value).__name__} | _encode(parts, name, arrays)
    if isinstance(value, Mapping):
        return {"items": {k: _encode(v, f"{name}.{k}", arrays) for k, v in value.items()}}
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), name, arrays)}
    if isinstance(value, list):
        return [_encode(item, f"{name}.{i}", arrays) for i, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "tuple" in value:
        return tuple(_decode(value["tuple"], arrays))
    if "array" in value:
        return arrays[value["array"]]
    items = {key: _decode(item, arrays) for key, item in value["items"].items()}
    return _CLASSES[value["class"]](**items) if "class" in value else items
