name: book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - run: python -m pip install -c constraints.txt -e ".[dev]"
      - run: python -m pytest -n auto
      - run: python -m pytest -m install

  build:
    runs-on: ubuntu-latest
    env:
      DTCORE_DATA: ~/dtcore-data
      DTCORE_BROWSER: google-chrome
      # Set the repository variable BOOK_DATA to `real` to publish the footage that states no terms.
      DATA: ${{ vars.BOOK_DATA || 'open' }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/cache@v6
        with:
          path: ${{ env.DTCORE_DATA }}
          key: data-${{ env.DATA }}-${{ hashFiles('data/registry.json', 'data/files/*') }}
      # With --check, an open build fails if data that should be real cannot be had.
      - run: make book BOOK_OPTIONS=--check
      - run: make lint test-slow test-site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: [test, build]
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
