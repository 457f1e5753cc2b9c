import errno

import numpy as np
import pytest

from kronplex import InputError, _store


def doubled(facts, arrays):
    return facts, {"values": 2 * arrays["values"]}


def renamed(facts, arrays):
    return {"new": facts["old"]}, arrays


def test_a_file_takes_only_the_migrations_that_came_after_it(tmp_path):
    path, migrations = tmp_path / "saved.npz", [doubled, renamed]
    for known, value in (0, 2), (1, 1):
        _store.write(path, "thing", {"old": 7}, {"values": np.ones(1)}, migrations[:known])
        facts, arrays = _store.read(path, "thing", migrations)
        assert (facts, arrays["values"].tolist()) == ({"new": 7}, [value])
    assert _store.kind_of(path) == "thing"
    with pytest.raises(InputError, match="newer"):
        _store.read(path, "thing")


def test_a_write_error_names_the_real_file_and_leaves_the_old_one(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")

    def write():
        with _store.atomic_path(path) as scratch:
            scratch.write_text("half")
            raise OSError(errno.ENOSPC, f"cannot write {scratch}")

    with pytest.raises(OSError, match="No space") as caught:
        write()
    assert caught.value.filename == str(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
