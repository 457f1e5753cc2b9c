import doctest
from importlib import import_module
from pathlib import Path

import pytest

import kronplex

PACKAGE = Path(kronplex.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_in_docstrings_hold(name):
    failed, tried = doctest.testmod(import_module(name), extraglobs={"kp": kronplex})
    assert failed == 0 < tried
