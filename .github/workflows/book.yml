name: Test and publish the book

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:
    inputs:
      runner:
        description: A runner's label. On one with a GPU, the CUDA tests run and the book uses it.
        default: ubuntu-latest
      cohort:
        type: choice
        options: [abide-nyu, simulated, abide]
      profile:
        type: choice
        options: [quick, full]

permissions:
  contents: read
  pages: read

jobs:
  build:
    if: github.event_name != 'schedule'
    runs-on: ${{ inputs.runner || vars.BOOK_RUNNER || 'ubuntu-latest' }}
    env:
      COHORT: ${{ inputs.cohort || 'abide-nyu' }}
      PROFILE: ${{ inputs.profile || 'quick' }}
      FCNLAB_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - id: pages
        if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
        uses: actions/configure-pages@v5
      - uses: actions/cache@v4
        with:
          path: ~/nilearn_data
          key: nilearn-${{ env.COHORT }}
      - run: make test
      - run: make book
        env:
          FCNLAB_SITE_URL: ${{ steps.pages.outputs.base_url }}
      - name: Check the pages in a browser
        run: |
          command -v chromium google-chrome || .venv/bin/playwright install --with-deps chromium
          FCNLAB_SITES=_build/html .venv/bin/pytest -q tests/site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html
      - uses: actions/upload-artifact@v4
        with:
          name: notebooks
          path: _build/html/_sources/book/chapters

  platforms:
    if: github.event_name != 'schedule'
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: python -m pip install -c constraints.txt ".[book]" pytest
      - name: Test what depends on the platform
        run: python -m pytest -q tests/publishing tests/runtime tests/test_cli.py
      - run: python -m fcnlab book

  # New releases of the dependencies, and changes to Colab, arrive without a commit.
  installs:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        target: [newest, colab]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # pip and uv install from this clone.
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.target == 'newest' && '3.14' || '3.11' }}
      - name: Make room for PyTorch's CUDA libraries
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: pipx install uv
      - run: make ${{ matrix.target }}

  publish:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
      - uses: actions/download-artifact@v4
        with:
          name: notebooks
      - name: Put the notebooks on a branch of their own, where Colab can open them
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git init --quiet
          git add -- *.ipynb
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com \
            commit --quiet --message "Notebooks of $GITHUB_SHA"
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" HEAD:refs/heads/built-notebooks
