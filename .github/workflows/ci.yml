name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The scripts install Debian 12's packages, and the tests make namespaces and cgroups.
    container:
      image: debian:12
      options: --privileged --init --cgroupns=private --volume /tmp --volume /github/home/.cache
    steps:
      - run: apt-get update && apt-get install --yes ca-certificates curl git bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$PWD" && .ci/run
