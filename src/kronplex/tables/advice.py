"""The wording of refusals, whose options must work when they are pasted."""

import shlex
from collections.abc import Iterable


def options(**values: object) -> str:
    """Options in both their forms, as `weight='none' (--weight none)`."""
    python, shell = [], []
    for name, value in values.items():
        is_number = name != "member" and str(value).isdecimal() and str(value)[0] != "0"
        python.append(f"{name}={value if is_number else repr(value)}")
        shell.append(f"--{name.replace('_', '-')} {shlex.quote(str(value))}")
    return f"{', '.join(python)} ({' '.join(shell)})"


def listed(names: Iterable[object], most: int = 12) -> str:
    shown = [repr(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more
