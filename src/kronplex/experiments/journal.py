"""The folder in which an experiment keeps what it has finished."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kronplex import _store
from kronplex._checks import as_seed
from kronplex._errors import InputError
from kronplex._types import FilePath
from kronplex._version import __version__

Row = dict[str, Any]

_HEADER, _RESULTS = "settings.npz", "[0-9a-f]*.npz"
_DESCRIPTIVE = "nodes", "notes", "provenance", "annotations"


def fingerprint(*values: Any) -> str:
    """A hash of arrays, plain values and dataclasses of them, without what only describes them."""
    digest = hashlib.sha256()
    for value in values:
        if is_dataclass(value):
            parts = (each.name for each in fields(value) if each.name not in _DESCRIPTIVE)
            digest.update(fingerprint(*(getattr(value, name) for name in parts)).encode())
        elif isinstance(value, np.ndarray):
            digest.update(f"{value.dtype.str}{value.shape}".encode())
            digest.update(np.ascontiguousarray(value).data)
        else:
            digest.update(json.dumps(value, sort_keys=True, default=str).encode() + b"\n")
    return digest.hexdigest()


@dataclass(frozen=True)
class Journal:
    """An experiment's settings, and the folder that belongs to them, if there is one."""

    folder: Path | None
    settings: Mapping[str, Any]

    @classmethod
    def open(cls, out: FilePath | None, settings: Row, seed: int | None) -> "Journal":
        """Claim a folder, or return to one of the same settings. No seed means the folder's.

        A folder in which nothing was finished is free, so that mended settings can have it.
        """
        folder = None if out is None else Path(out) / "cells"
        stored = None
        if folder and any(folder.glob(_RESULTS)):
            stored = _store.read(folder / _HEADER, "experiment")[0]
        if seed is None and stored:
            seed = stored["seed"]
        settings = settings | {"seed": as_seed(seed), "version": __version__}
        settings = json.loads(json.dumps(settings, default=lambda value: value.tolist()))
        if stored is not None and stored != settings:
            differing = [key for key in settings | stored if settings.get(key) != stored.get(key)]
            raise InputError(
                f"{out} holds an experiment with other settings or data (they differ in: "
                f"{', '.join(differing)}). Repeat it as it was to resume, or use another folder"
            )
        if folder and stored is None:
            folder.mkdir(parents=True, exist_ok=True)
            _store.write(folder / _HEADER, "experiment", settings, {})
        return cls(folder, settings)

    def seed_of(self, *names: Any) -> int:
        """A seed that follows from the experiment's and from these names, not from any order."""
        return int(fingerprint(self.settings["seed"], *names)[:12], 16)

    def path_of(self, name: Any) -> Path | None:
        """Where a result is kept. The settings are in the name, so that no other can be read."""
        return self.folder and self.folder / f"{fingerprint(self.settings, name)[:24]}.npz"

    def recall(self, cell: Row) -> Row | None:
        path = self.path_of(cell)
        with suppress(FileNotFoundError, ValueError):  # a file that a power cut tore is redone
            return _store.read(path, "cell")[0] if path else None
        return None

    def keep(self, cell: Row, row: Row) -> None:
        if path := self.path_of(cell):
            _store.write(path, "cell", row, {})
