"""Atomic writes, and the versioned container that results are saved in.

A container is a NumPy `.npz` archive whose member `header` is JSON. Nothing in it is pickled.
"""

import json
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from kronplex._errors import InputError
from kronplex._types import Array, FilePath
from kronplex._version import __version__

FORMAT_VERSION = 1


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """Yield a scratch path with the same suffixes, which replaces `path` only on success."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write(path: FilePath, kind: str, facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Save `facts`, which JSON can hold, and named arrays as one container."""
    header = {"format": FORMAT_VERSION, "kronplex": __version__, "kind": kind, "facts": facts}
    encoded = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, header=encoded, **arrays)


def read(path: FilePath, kind: str) -> tuple[dict[str, Any], dict[str, Array]]:
    """The facts and arrays of a container that holds a `kind`."""
    with Path(path).open("rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = json.loads(arrays.pop("header").tobytes())
            newer, found, facts = header["format"] > FORMAT_VERSION, header["kind"], header["facts"]
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a saved kronplex {kind}, or is damaged") from error
    if newer:
        raise InputError(f"{path} was saved by a newer kronplex: upgrade to open it")
    if found != kind:
        raise InputError(f"{path} holds a {found}, not a {kind}")
    return facts, arrays
