name: Test and publish the book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      runner:
        description: A runner's label. On one with a GPU, the CUDA tests run and the book uses it.
        default: ubuntu-latest
      cohort:
        type: choice
        options: [simulated, abide-nyu, abide]
      profile:
        type: choice
        options: [quick, full]

permissions:
  contents: read

jobs:
  build:
    runs-on: ${{ inputs.runner || vars.BOOK_RUNNER || 'ubuntu-latest' }}
    env:
      COHORT: ${{ inputs.cohort || 'simulated' }}
      PROFILE: ${{ inputs.profile || 'quick' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make test
      - run: make book
      - name: Check the pages in a browser
        run: |
          command -v chromium google-chrome || .venv/bin/playwright install --with-deps chromium
          FCNLAB_SITES=_build/html .venv/bin/pytest -q tests/site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  publish:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
