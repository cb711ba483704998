#!/usr/bin/env node
// Lets forge use npm's build of solc as if it were the native compiler.
const fs = require("node:fs");
const solc = require("../.tools/node_modules/solc");

if (process.argv.includes("--version")) {
  const version = solc.version().replace(".Emscripten.clang", ".Linux.g++");
  console.log(`solc, the solidity compiler commandline interface\nVersion: ${version}`);
} else {
  process.stdout.write(solc.compile(fs.readFileSync(0, "utf8")));
}
