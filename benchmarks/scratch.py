"""A place for what a benchmark writes. Only `setup_cache` is given a folder by asv's contract."""

import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch(name):
    """A path of this name, in a folder that is removed afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, name)
