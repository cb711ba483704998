name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-arm64 }
          - { os: macos-15, name: macos-arm64 }
          - { os: macos-15-intel, name: macos-x86_64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup override set 1.95
      - run: cargo build --locked --release
      - run: echo "play --best-of 3 --strategy random" | target/release/rps
      - run: tar -czf "rps-${{ matrix.name }}.tar.gz" LICENSE-APACHE LICENSE-MIT README.md -C target/release rps
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: rps-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum rps-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" rps-*.tar.gz SHA256SUMS --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
