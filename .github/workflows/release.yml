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
          # A binary needs the glibc that it was built on, or a later one.
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: "rust:1.95-bullseye" }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: "rust:1.95-bullseye" }
          - { os: macos-15, target: aarch64-apple-darwin }
          # GitHub's Intel Macs are being retired, so this one is cross-compiled, and cannot be tried out.
          - { os: macos-15, target: x86_64-apple-darwin, cross: true }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET" && rustup override set 1.95
      - run: cargo build --locked --release --target "$TARGET"
      - run: echo "play --best-of 3 --strategy random" | "target/$TARGET/release/rps"
        if: ${{ !matrix.cross }}
      - run: tar -czf "rps-$TARGET.tar.gz" LICENSE-APACHE LICENSE-MIT README.md -C "target/$TARGET/release" rps
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: rps-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum rps-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" rps-*.tar.gz SHA256SUMS --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
