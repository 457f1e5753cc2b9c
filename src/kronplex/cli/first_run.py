"""Shortening the wait of a first fit.

Numba compiles on one core, and the sampler is needed only after the search. So a second process
compiles it meanwhile, into the cache that both share. If that one is late or fails, the fit
compiles the sampler itself.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from numba.core.event import install_listener

from kronplex._parallel import FirstCompilation

# -P keeps the user's folder off the module path.
_HELPER = "-P", "-c", "import kronplex.wmgm.uncertainty.gibbs as g; g.compile_sampler()"


@contextmanager
def sampler_compiled_aside(threads: int | None) -> Iterator[None]:
    """Start the second process if the block has anything to compile, and end it with the block."""
    with ExitStack() as stack:

        def start() -> None:
            helper = subprocess.Popen([sys.executable, *_HELPER], stderr=subprocess.DEVNULL)
            stack.enter_context(helper)
            stack.callback(helper.kill)

        if threads != 1:
            stack.enter_context(install_listener("numba:compile", FirstCompilation(start)))
        yield
