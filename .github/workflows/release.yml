name: Release

on:
  push:
    tags: ["v[0-9]*"]
  # A rehearsal: it builds and tests everything, and publishes nothing.
  workflow_dispatch:

permissions: {}

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  version:
    name: Compare the tag with Cargo.toml
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: github.event_name == 'push'
        run: |
          version=$(.github/version.sh)
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml has version $version."
            exit 1
          fi

  test:
    name: Test
    needs: version
    permissions:
      contents: read
    uses: ./.github/workflows/ci.yml # zizmor: ignore[self-repository] actionlint refuses the newer spelling

  wheel:
    name: Build for ${{ matrix.target }}
    needs: version
    strategy:
      matrix:
        # Each is built on its own kind of machine, so each can be run. action/find.sh lists the same targets.
        include:
          - {target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, program: sweepcast}
          - {target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, program: sweepcast}
          - {target: x86_64-apple-darwin, runner: macos-15-intel, program: sweepcast}
          - {target: aarch64-apple-darwin, runner: macos-15, program: sweepcast}
          - {target: x86_64-pc-windows-msvc, runner: windows-2025, program: sweepcast.exe}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      # No C runtime to install, and the 8 MiB stack that the main thread has elsewhere.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static -C link-arg=/STACK:8388608
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --compatibility pypi --out wheels
      - name: Install the wheel and try it
        run: |
          python -m pip install --no-index wheels/*.whl
          .github/release/smoke.sh
      - name: Pack the wheel's binary
        env:
          PROGRAM: ${{ matrix.program }}
          TARGET: ${{ matrix.target }}
        run: tar -czf "sweepcast-$TARGET.tar.gz" -C "$(dirname "$(command -v sweepcast)")" "$PROGRAM"
      - uses: actions/upload-artifact@v6
        with:
          name: python-${{ matrix.target }}
          path: wheels/*.whl
          if-no-files-found: error
      - uses: actions/upload-artifact@v6
        with:
          name: binary-${{ matrix.target }}
          path: sweepcast-*.tar.gz
          if-no-files-found: error

  sdist:
    name: Build the source distribution
    needs: version
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out wheels
      - name: Install from it and try the result
        run: |
          python -m pip install wheels/*.tar.gz
          .github/release/smoke.sh
      - uses: actions/upload-artifact@v6
        with:
          name: python-sdist
          path: wheels/*.tar.gz
          if-no-files-found: error

  github:
    name: Publish on GitHub
    if: github.event_name == 'push'
    needs: [test, wheel, sdist]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: assets
          merge-multiple: true
      - working-directory: assets
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum sweepcast-* > SHA256SUMS
          options=(--verify-tag --generate-notes)
          if [[ $GITHUB_REF_NAME == *-* ]]; then options+=(--prerelease); fi
          gh release create "$GITHUB_REF_NAME" "${options[@]}" sweepcast-* SHA256SUMS

  # Last, because PyPI never takes the same file name twice.
  pypi:
    name: Publish on PyPI
    needs: github
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write # for trusted publishing
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: python-*
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
