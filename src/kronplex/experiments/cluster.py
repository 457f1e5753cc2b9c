"""Cells on a Dask cluster."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from typing import Any

from kronplex._errors import InputError
from kronplex.experiments.journal import Row

try:
    import distributed
except ImportError as error:
    raise InputError("a scheduler needs Dask: pip install 'kronplex[dask]'") from error

_FRUITLESS_ROUNDS = 3

Work = Callable[[int, Row], tuple[int, Row]]


def check(scheduler: Any) -> None:
    if not scheduler or not isinstance(scheduler, str | distributed.Client):
        raise InputError(f"scheduler must be an address or a Dask client, not {scheduler!r}")


def finish(scheduler: Any, work: Work, cells: Mapping[int, Row]) -> Iterator[tuple[int, Row]]:
    """Each cell's result as it comes. A client that is given stays open."""
    pending, fruitless = dict(cells), 0
    own = isinstance(scheduler, str)
    with (
        distributed.Client(scheduler, set_as_default=False) if own else nullcontext(scheduler)
    ) as client:
        # Dask repeats a lost task by itself, but not once every copy of the data is lost too.
        while pending:
            fruitless += 1
            if fruitless > _FRUITLESS_ROUNDS:
                raise ChildProcessError(
                    f"the cluster's workers keep dying, perhaps for lack of memory, with "
                    f"{len(pending):,} cells to go"
                )
            for number, row in _round(client, work, dict(pending)):
                del pending[number]
                fruitless = 0
                yield number, row


def _round(client: Any, work: Work, cells: Mapping[int, Row]) -> Iterator[tuple[int, Row]]:
    client.wait_for_workers(1)
    try:
        [shared] = client.scatter([work], broadcast=True, hash=False)
    except OSError:  # a worker died as the data went to it
        return
    futures = [client.submit(_call, shared, *item, pure=False) for item in cells.items()]
    try:
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                result = future.result()
            except (distributed.CancelledError, distributed.KilledWorker):
                continue
            future.release()  # or Dask would compute it again if its worker died
            yield result
    finally:
        for future in futures:
            future.release()


def _call(work: Work, number: int, cell: Row) -> tuple[int, Row]:
    return work(number, cell)
