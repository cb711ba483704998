name: page
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
  pages: write
  id-token: write

jobs:
  publish:
    runs-on: ubuntu-24.04
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      # The long tier checks that this folder is what the sources build.
      - uses: actions/upload-pages-artifact@v4
        with:
          path: page/built
      - uses: actions/deploy-pages@v4
        id: deploy
