# minicaffe has been run on Linux alone, so the jobs for macOS and Windows may well fail.
name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.10", extras: all }
          - { os: ubuntu-latest, python: "3.14", extras: "all,intel" }
          - { os: macos-latest, python: "3.13", extras: all }
          - { os: windows-latest, python: "3.13", extras: "all,intel" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y graphviz
      - if: runner.os == 'macOS'
        run: brew install graphviz
      - if: runner.os == 'Windows'
        run: choco install graphviz
      - run: python -m pip install "pip>=25.1"
      - run: python -m pip install --editable ".[${{ matrix.extras }}]" --group dev
      - run: minicaffe selftest
      - run: python -m pytest --numprocesses auto
