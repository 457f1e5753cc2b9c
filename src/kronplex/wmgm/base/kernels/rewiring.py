"""Swapping the ends of edges, with the taken pairs in a hash table.

Link i joins `ends[2i]` and `ends[2i + 1]`. Each bucket of the table is a cache line, which is
searched whole, without a branch to mispredict. Its first place holds no key: it is `FREE` less the
number of keys that found the bucket full, and went on to the next.
"""

import numpy as np

from kronplex._jit.compiler import jit_inline, jit_lean
from kronplex._jit.lanes import prefetch
from kronplex._types import Array
from kronplex.graph.kernels.neighbours import span

BUCKET, FREE = 8, np.int64(-1)

_AHEAD = 12  # exchanges between asking for memory and reading it, which halves the time


@jit_inline
def _key(u: int, v: int) -> np.int64:
    return np.int64(min(u, v)) << 32 | max(u, v)


@jit_inline
def _home(table: Array, key: np.int64) -> np.uint64:
    """Where the key's own bucket begins."""
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    return (mixed * np.uint64(len(table) // BUCKET) >> np.uint64(32)) * np.uint64(BUCKET)


@jit_inline
def _next(table: Array, bucket: np.uint64) -> np.uint64:
    return (bucket + np.uint64(BUCKET)) % np.uint64(len(table))


@jit_inline
def _place(table: Array, bucket: np.uint64, key: np.int64) -> np.uint64:
    """The last place of a bucket that holds this key, or else 0."""
    found = np.uint64(0)
    for place in span(1, BUCKET):
        found = max(found, place * np.uint64(table[bucket + place] == key))
    return found


@jit_inline
def _replace(table: Array, key: np.int64, old: np.int64, new: np.int64) -> None:
    """Enter a key, if `old` is free, or take it out, if `new` is."""
    bucket = _home(table, key)
    place = _place(table, bucket, old)
    while place == 0:
        table[bucket] += 1 if new == FREE else -1
        bucket = _next(table, bucket)
        place = _place(table, bucket, old)
    table[bucket + place] = new


@jit_inline
def _move(table: Array, old: np.int64, new: np.int64) -> None:
    _replace(table, old, old, FREE)
    _replace(table, new, FREE, new)


@jit_inline
def _count(table: Array, key: np.int64) -> int:
    bucket, count = _home(table, key), 0
    for _ in range(len(table) // BUCKET):
        for place in span(0, BUCKET):
            count += table[bucket + place] == key
        if table[bucket] == FREE:
            break
        bucket = _next(table, bucket)
    return count


@jit_inline
def _at(decay: Array, distance: int) -> float:
    return float(decay[min(abs(distance), len(decay) - 1)])


@jit_lean
def _exchange(first: int, second: int, ends: Array, table: Array) -> None:
    """Exchange two ends whatever comes of it."""
    u, v, x, y = ends[first], ends[first ^ 1], ends[second], ends[second ^ 1]
    if first >> 1 != second >> 1:
        _move(table, _key(u, v), _key(x, v))
        _move(table, _key(x, y), _key(u, y))
        ends[first], ends[second] = x, u


@jit_inline
def _ratio(first: int, second: int, decay: Array, ends: Array) -> float:
    """The chance of the graph after an exchange, over that before."""
    if len(decay) == 0 or first >> 1 == second >> 1:
        return 1.0
    u, v, x, y = ends[first], ends[first ^ 1], ends[second], ends[second ^ 1]
    return _at(decay, x - v) * _at(decay, u - y) / (_at(decay, u - v) * _at(decay, x - y))


@jit_inline
def _ask_for(first: int, second: int, ends: Array, table: Array) -> None:
    """Prefetch the places of the pairs that an exchange would free, and of those it would take."""
    for one in first, second:
        for other in first ^ 1, second ^ 1:
            prefetch(table, (_home(table, _key(ends[one], ends[other])),))


@jit_lean
def take(ends: Array, table: Array) -> None:
    """Enter these links in the table."""
    for i in range(0, len(ends), 2):
        key = _key(ends[i], ends[i + 1])
        _replace(table, key, FREE, key)


@jit_lean
def swap(
    firsts: Array,
    seconds: Array,
    thresholds: Array,
    reach: Array,
    decay: Array,
    ends: Array,
    table: Array,
) -> int:
    """Exchange these ends, unless that gives a loop or a taken pair, and count the exchanges.

    In a band, the new pairs must be within `reach`, and `decay` decides by Metropolis's rule.
    """
    made = 0
    for i in range(len(firsts)):
        if i + 2 * _AHEAD < len(firsts):
            prefetch(ends, (seconds[i + 2 * _AHEAD],))
            _ask_for(firsts[i + _AHEAD], seconds[i + _AHEAD], ends, table)
        first, second = firsts[i], seconds[i]
        u, v, x, y = ends[first], ends[first ^ 1], ends[second], ends[second ^ 1]
        if u in (x, y) or v in (x, y):
            continue
        if len(reach):
            if max(x, v) >= reach[min(x, v)] or max(u, y) >= reach[min(u, y)]:
                continue
            before = _at(decay, u - v) * _at(decay, x - y)
            if thresholds[i] * before > _at(decay, x - v) * _at(decay, u - y):
                continue
        one, other = _key(x, v), _key(u, y)
        if _count(table, one) + _count(table, other) == 0:
            _move(table, _key(u, v), one)
            _move(table, _key(x, y), other)
            ends[first], ends[second] = x, u
            made += 1
    return made


@jit_lean
def swap_in_series(
    starts: Array,
    exchanges: Array,
    thresholds: Array,
    reach: Array,
    decay: Array,
    ends: Array,
    table: Array,
) -> None:
    """Make each series of (m, 2) exchanges, and undo it unless its last graph is allowed.

    The graphs on the way may have loops and double links, so a series can lead to any other graph.
    """
    for series in range(len(thresholds)):
        start, stop, ratio = starts[series], starts[series + 1], 1.0
        for i in range(start, stop):
            ratio *= _ratio(exchanges[i, 0], exchanges[i, 1], decay, ends)
            _exchange(exchanges[i, 0], exchanges[i, 1], ends, table)
        allowed = thresholds[series] <= ratio
        for i in range(2 * start, 2 * stop):
            end = exchanges[i >> 1, i & 1]
            u, v = ends[end], ends[end ^ 1]
            too_far = len(reach) > 0 and max(u, v) >= reach[min(u, v)]
            if u == v or too_far or _count(table, _key(u, v)) > 1:
                allowed = False
        if not allowed:
            for i in range(stop - 1, start - 1, -1):
                _exchange(exchanges[i, 0], exchanges[i, 1], ends, table)


@jit_lean
def _turn_cycle(uv: int, vw: int, wu: int, ends: Array, table: Array) -> bool:
    """Exchange u and v in these links, and say whether that gave no double link."""
    _exchange(2 * uv, 2 * vw, ends, table)
    _exchange(2 * uv + 1, 2 * wu + 1, ends, table)
    taken = 0
    for link in uv, vw, wu:
        taken += _count(table, _key(ends[2 * link], ends[2 * link + 1]))
    return taken == 3


@jit_lean
def turn(
    firsts: Array,
    uniforms: Array,
    indptr: Array,
    links: Array,
    keys: Array,
    roles: int,
    ends: Array,
    table: Array,
) -> None:
    """From each of these edges u → v, follow a random v → w, and reverse the cycle if w → u.

    `links[indptr[u]:indptr[u + 1]]` are the one-way links out of u, whose ends are `roles` · u or
    the next. A cycle through three classes stays, as turning it would move edges between cells.
    """
    for i in range(len(firsts)):
        uv = firsts[i]
        u, v = ends[2 * links[uv]] // roles, ends[2 * links[uv] + 1] // roles
        # One place past the row's end makes no move, or a lone cycle would turn every time.
        vw = indptr[v] + int(uniforms[i] * (indptr[v + 1] - indptr[v] + 1))
        if vw == indptr[v + 1]:
            continue
        w = ends[2 * links[vw] + 1] // roles
        wu = indptr[w]
        while wu < indptr[w + 1] and ends[2 * links[wu] + 1] != roles * (u + 1) - 1:
            wu += 1
        if wu == indptr[w + 1]:
            continue
        for a, b, c in (uv, vw, wu), (vw, wu, uv), (wu, uv, vw):
            if keys[2 * links[a]] == keys[2 * links[b]]:
                if _turn_cycle(links[a], links[b], links[c], ends, table):
                    links[a], links[b] = links[b], links[a]
                else:
                    _turn_cycle(links[a], links[b], links[c], ends, table)
                break
