# kronplex bounds Numba's version. This says each week whether the bound can be raised.
name: Newest Numba

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install -e ".[test]"
      # pip warns that this may pass kronplex's bound, and installs it all the same.
      - run: python -m pip install --upgrade numba
      - run: python -m pip show numba llvmlite
      - run: python -m pytest
