"""`kronplex.load`: opening whatever was saved, by its kind."""

from pathlib import Path
from typing import Any

from kronplex import _folders, _store
from kronplex._errors import InputError
from kronplex._types import FilePath

# What a folder stands for: the first of these that it holds.
_IN_FOLDER = "fit.npz", "cascade.npz", "reconstruction.npz", "cells/settings.npz"


def load(path: FilePath) -> Any:
    """Open a saved result, whichever release wrote it. Nothing in it is run.

    Parameters
    ----------
    path
        A file that a result's `save` wrote, a folder of results, or an experiment's folder.

    Returns
    -------
    Fit, Cascade, Reconstruction, Experiment, Proofreading or Sweep
        A folder of results gives its fit, or else its cascade or reconstruction. An experiment's
        `table` has the rows that were finished.
    """
    file = file_of(Path(path))
    if Path(path).is_dir() and not file.exists():
        raise InputError(f"{path} holds no saved fit and no experiment")
    kind = _store.kind_of(file)
    if kind not in _LOADERS:
        raise InputError(f"{file} holds a {kind}, which this kronplex cannot open by itself")
    return _LOADERS[kind](file)


def file_of(path: Path) -> Path:
    """The saved file that a path stands for, once any interrupted change to its folder is over."""
    folder = path if path.is_dir() else path.parent
    _folders.recover(folder)
    if not path.is_dir():
        return path
    files = [folder / name for name in _IN_FOLDER]
    return next(filter(Path.exists, files), files[0])


# Each imports its own part, so that opening one kind does not wait for the imports of all.
def _fit(file: Path) -> Any:
    from kronplex.wmgm import Fit

    return Fit.load(file)


def _cascade(file: Path) -> Any:
    from kronplex.wmgm import Cascade

    return Cascade.load(file)


def _reconstruction(file: Path) -> Any:
    from kronplex.multiplex import Reconstruction

    return Reconstruction.load(file)


def _experiment(file: Path) -> Any:
    from kronplex.experiments.saved import load

    return load(file)


_LOADERS = {
    "fit": _fit,
    "cascade": _cascade,
    "reconstruction": _reconstruction,
    "experiment": _experiment,
}
