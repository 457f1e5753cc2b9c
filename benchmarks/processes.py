"""Running a fresh interpreter, as a user does."""

import os
import subprocess
import sys
import tempfile

from .sizes import QUICK
from .yardstick import best_time


def python(*arguments, cold=False):
    """`cold` gives it an empty Numba cache."""
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold and not QUICK else {})
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=variables)


def over_imports(process, repeats):
    """The time of a process, over that of one which only imports Numba and SciPy."""
    imports = best_time(lambda: python("-c", "import numba, scipy.sparse"), 5)
    return best_time(process, repeats) / imports
