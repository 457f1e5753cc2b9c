"""A folder's record of the files that kronplex wrote there."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from kronplex._errors import InputError
from kronplex._folders import HIDDEN, RECORD, is_plain
from kronplex._store import atomic_path, sha256_of


@dataclass(frozen=True)
class Written:
    """What is known of a result file.

    Attributes
    ----------
    sha256
        The hash of what was written. A file with another is the user's.
    command
        The command that wrote it, or None if the file belongs to no run.
    basis
        The hashes of the saved models that it was derived from.
    """

    sha256: str
    command: str | None
    basis: tuple[str, ...] = ()

    @property
    def is_primary(self) -> bool:
        """Whether the file is of the run itself, and not derived from it."""
        return self.command is not None and not self.basis

    def matches(self, path: Path) -> bool:
        return is_regular(path) and sha256_of(path) == self.sha256


Record = dict[str, Written]


def is_regular(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def read_record(folder: Path) -> Record:
    path = folder / HIDDEN / RECORD
    if not path.exists():
        return {}
    try:
        return {
            name: Written(each["sha256"], each["command"], tuple(each["basis"]))
            for name, each in json.loads(path.read_bytes())["files"].items()
            if is_plain(name)
        }
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: delete it, or choose another --out") from error


def write_record(record: Record, path: Path) -> None:
    files = {name: asdict(record[name]) for name in sorted(record)}
    with atomic_path(path) as scratch:
        scratch.write_text(json.dumps({"format": 1, "files": files}, indent=1))
