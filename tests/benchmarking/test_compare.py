"""The regression command as a whole, on a small suite and a stand-in for kronplex."""

import shutil
import subprocess
import sys

import pytest

pytest.importorskip("asv_runner")

from benchmarks.tools.cases import SUITE

BENCHMARKS = """
import kronplex

setups = []


class Errors:
    params = [1, 2]

    def setup_cache(self):
        return 10

    def setup(self, cached, factor):
        setups.append(factor)
        self.error = kronplex.ERROR * factor * cached

    def track_error(self, cached, factor):
        return self.error

    def track_setups(self, cached, factor):
        return len(setups)


class Later:
    def track_added(self):
        return kronplex.ADDED


class Skipping:
    def setup(self):
        raise NotImplementedError

    def track_nothing(self):
        pass
"""


@pytest.fixture(scope="module")
def compare(tmp_path_factory):
    """Runs the command in a repository whose second commit adds a name and doubles an error."""
    if shutil.which("git") is None:
        pytest.skip("git is not installed")
    root = tmp_path_factory.mktemp("repository")
    shutil.copytree(SUITE / "tools", root / "benchmarks" / "tools")
    (root / "benchmarks" / "__init__.py").touch()
    (root / "benchmarks" / "small.py").write_text(BENCHMARKS)
    (root / "src").mkdir()
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.org"
    subprocess.run([*git, "init", "-q"], cwd=root, check=True)
    for source in "ERROR = 1", "ERROR, ADDED = 2, 0":
        (root / "src" / "kronplex.py").write_text(source)
        subprocess.run([*git, "add", "src"], cwd=root, check=True)
        subprocess.run([*git, "commit", "-q", "-m", source], cwd=root, check=True)

    def run(old, new):
        command = sys.executable, "-m", "benchmarks.tools.compare", old, new, "--bench", "small"
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
        return done.returncode, [" ".join(line.split()) for line in done.stdout.splitlines()[1:-1]]

    return run


def test_an_unchanged_commit_passes_and_neighbours_share_a_setup(compare):
    assert compare("HEAD", "HEAD") == (
        0,
        [
            "ok 20 20 1.00 small.Errors.track_error(1)",
            "ok 1 1 1.00 small.Errors.track_setups(1)",
            "ok 40 40 1.00 small.Errors.track_error(2)",
            "ok 2 2 1.00 small.Errors.track_setups(2)",
            "ok 0 0 small.Later.track_added()",
            "skipped small.Skipping.track_nothing()",
        ],
    )


def test_a_greater_error_fails_and_an_added_name_is_new(compare):
    status, lines = compare("HEAD~1", "HEAD")
    assert status == 1
    assert lines[0] == "REGRESSED 10 20 2.00 small.Errors.track_error(1)"
    assert lines[4].startswith("new small.Later.track_added()")


def test_a_removed_name_is_broken(compare):
    status, lines = compare("HEAD", "HEAD~1")
    assert (status, lines[4]) == (1, "BROKEN small.Later.track_added()")
