"""A change of several files, stopped before each of its calls to the system."""

import errno
import itertools
import os
import shutil

import pytest

from kronplex import _folders

OLD = {"both": "old", "gone": "old", "mine": "mine", "report": "old"}
NEW = {"both": "new", "fresh": "new", "mine": "mine", "report": "new"}
CALLS = "replace", "link", "symlink", "unlink", "mkdir", "rmdir", "fsync"


@pytest.fixture(params=["links", "no links"])
def linked(request, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "no links here")

    if request.param == "no links":
        monkeypatch.setattr(os, "symlink", refuse)
    return request.param == "links" and os.name == "posix"


def seen(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def change(folder, before_each_call):
    folder.mkdir()
    for name, text in OLD.items():
        (folder / name).write_text(text)
    inside = []

    def watched(call):
        def run(*arguments, **options):
            if not inside:
                inside.append(call)
                try:
                    before_each_call()
                finally:
                    inside.clear()
            return call(*arguments, **options)

        return run

    with pytest.MonkeyPatch.context() as patch:
        for name in CALLS:
            patch.setattr(os, name, watched(getattr(os, name)))
        with _folders.staging(folder) as stage:
            for name in "both", "fresh", "report", _folders.RECORD:
                (stage / name).write_text("new")
            _folders.switch(folder, ["gone"])


def settled(folder):
    with _folders.at_rest(folder):
        assert not any(path.is_symlink() for path in folder.iterdir())
        assert (seen(folder), (folder / ".kronplex/record.json").exists()) in [
            (OLD, False),
            (NEW, True),
        ]
    return seen(folder)


def as_if_killed(tmp_path):
    """A copy of the folder as it stands before each call."""
    folder, copies = tmp_path / "folder", []

    def copy():
        copies.append(shutil.copytree(folder, tmp_path / str(len(copies)), symlinks=True))

    change(folder, copy)
    assert seen(folder) == NEW
    return copies


def test_a_kill_shows_one_run_at_once_and_recovery_keeps_that_one(tmp_path, linked):
    outcomes = []
    for copy in as_if_killed(tmp_path):
        at_once, later = seen(copy), settled(copy)
        outcomes.append(later == NEW)
        if linked or _folders.NOTICE not in at_once:
            assert at_once == later
        else:
            del at_once[_folders.NOTICE]
            assert at_once.items() <= later.items()
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {False, True}


def test_recovery_keeps_what_was_saved_after_the_kill(tmp_path, linked):
    for copy in as_if_killed(tmp_path):
        (copy / "both").write_text("written through")
        (copy / "report").unlink(missing_ok=True)
        (copy / "report").write_text("saved anew")
        _folders.recover(copy)
        assert (seen(copy)["both"], seen(copy)["report"]) == ("written through", "saved anew")


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "full")], ids=repr)
def test_an_error_at_any_step_leaves_one_run(tmp_path, linked, error):
    outcomes = []
    for step in itertools.count():
        calls = itertools.count()

        def fail(step=step, calls=calls):
            if next(calls) == step:
                raise error

        try:
            change(folder := tmp_path / str(step), fail)
        except (KeyboardInterrupt, OSError):
            assert not linked or seen(folder) in (OLD, NEW)
        outcomes.append(settled(folder))
        if next(calls) <= step:
            break
    assert (outcomes[1], outcomes[-1]) == (OLD, NEW)
