"""The folder in which an experiment keeps what it has finished."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from kronplex import _folders, _store
from kronplex._checks import as_seed
from kronplex._errors import InputError
from kronplex._types import Array, FilePath
from kronplex._version import __version__
from kronplex.wmgm import Fit, Model

Row = dict[str, Any]
T = TypeVar("T")

CELLS, HEADER = "cells", "settings.npz"

_LOG = logging.getLogger(__name__)
_RESULTS = "[0-9a-f]" * 24 + ".npz"
# A model is hashed and saved as these, in this order, whatever else its class comes to hold.
_MODEL = (
    "lengths",
    "probabilities",
    "levels",
    "likelihood",
    "directed",
    "weight_ratios",
    "bins",
    "typical_weights",
    "false_edge_rate",
    "propensities",
)
_DESCRIPTIVE = "nodes", "notes", "provenance", "annotations"


def fingerprint(*values: Any) -> str:
    """A hash of arrays, plain values and dataclasses of them, without what only describes them."""
    digest = hashlib.sha256()
    for value in values:
        if isinstance(value, Model):
            digest.update(fingerprint(*(getattr(value, name) for name in _MODEL)).encode())
        elif is_dataclass(value):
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
    @contextmanager
    def open(
        cls, out: FilePath | None, settings: Row, seed: int | None, truth: Model | None = None
    ) -> Iterator["Journal"]:
        """Hold a new folder, or return to one of the same settings. No seed means the folder's.

        A folder in which nothing was finished is free, so that mended settings can have it.
        """
        if out is None:
            yield cls(None, _completed(settings, seed, __version__))
            return
        folder = Path(out) / CELLS
        cls._resumed(folder, settings, seed)  # so that a refusal leaves nothing behind
        with _folders.holding(Path(out), "experiment.lock", wait=False):
            journal = cls._resumed(folder, settings, seed)
            if journal is None:
                journal = cls(folder, _completed(settings, seed, __version__))
                folder.mkdir(exist_ok=True)
                _store.write(folder / HEADER, "experiment", journal.settings, _packed(truth))
            yield journal

    @classmethod
    def _resumed(cls, folder: Path, settings: Row, seed: int | None) -> "Journal | None":
        begun = any(folder.glob(_RESULTS))
        if not begun and not os.path.lexists(folder / HEADER):
            return None
        stored = _store.read(folder / HEADER, "experiment")[0]  # refuses a file of the user's
        if not begun:
            return None
        settings = _completed(settings, stored["seed"] if seed is None else seed, stored["version"])
        if differing := [key for key in settings | stored if settings.get(key) != stored.get(key)]:
            raise InputError(
                f"{folder.parent} holds an experiment with other settings or data (they differ in: "
                f"{', '.join(differing)}). Repeat it as it was to resume, or use another folder"
            )
        return cls(folder, stored)

    @classmethod
    def read(cls, folder: Path) -> tuple["Journal", Model | None]:
        """The journal in a folder of cells, and the truth if it was given and saved."""
        settings, arrays = _store.read(folder / HEADER, "experiment")
        parts = {name: array if array.ndim else array.item() for name, array in arrays.items()}
        return cls(folder, settings), Model(**parts) if parts else None  # type: ignore[arg-type]

    @property
    def is_current(self) -> bool:
        return bool(self.settings["version"] == __version__)

    def check_version(self) -> None:
        """Refuse to add to another release's results, which it may have found in another way."""
        if self.folder and not self.is_current:
            raise InputError(
                f"kronplex {self.settings['version']} began the experiment in "
                f"{self.folder.parent}, so this one cannot finish it: use another folder. "
                "kronplex.load opens the finished rows"
            )

    def seed_of(self, *names: Any) -> int:
        """A seed that follows from the experiment's and from these names, not from any order."""
        return int(fingerprint(self.settings["seed"], *names)[:12], 16)

    def seeded(self, cells: Iterable[Row]) -> list[Row]:
        return [cell | {"seed": self.seed_of(cell)} for cell in cells]

    def path_of(self, name: Any) -> Path | None:
        """Where a result is kept. The settings are in the name, so that no other can be read."""
        return self.folder and self.folder / f"{fingerprint(self.settings, name)[:24]}.npz"

    def recall(self, cell: Row) -> Row | None:
        return self._recalled(cell, lambda path: _store.read(path, "cell")[0])

    def recall_whole(self) -> Model | None:
        """The model of the whole graph's fit."""
        return self._recalled("whole", lambda path: Fit.load(path).model)

    def _recalled(self, name: Any, read: Callable[[Path], T]) -> T | None:
        if (path := self.path_of(name)) and path.exists():
            try:
                return read(path)
            except InputError:
                _LOG.warning("%s is damaged, so it counts as not done", path)
        return None

    def keep(self, cell: Row, row: Row) -> None:
        if path := self.path_of(cell):
            _store.write(path, "cell", row, {})


def _completed(settings: Row, seed: int | None, version: str) -> Row:
    """The settings as they will be read back."""
    settings = settings | {"seed": as_seed(seed), "version": version}
    return dict(json.loads(json.dumps(settings, default=lambda value: value.tolist())))


def _packed(model: Model | None) -> dict[str, Array]:
    parts = {name: getattr(model, name, None) for name in _MODEL}
    return {name: np.asarray(part) for name, part in parts.items() if part is not None}
