"""Changes each comparison, guard and payment of the contracts in turn, and lists the changes that no test notices."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

SWAPS: dict[str, list[str]] = {
    " == ": [" != "],
    " != ": [" == "],
    " <= ": [" < ", " > "],
    " >= ": [" > ", " < "],
    " < ": [" <= ", " >= "],
    " > ": [" >= ", " <= "],
    " && ": [" || "],
    " || ": [" && "],
    " += ": [" = "],
    " - ": [" + "],
    "(!": ["("],
    " lt(": [" gt("],
    " eq(": [" lt("],
    "_pay(host,": ["_pay(guest,"],
    "_pay(guest,": ["_pay(host,"],
    "_pay(table.host,": ["_pay(msg.sender,"],
    "_send(to,": ["_send(msg.sender,"],
    "PAYMENT_GAS))": ["gasleft()))"],
    "gasleft())": ["PAYMENT_GAS)"],
}
REMOVABLE = re.compile(
    r"\s*(require\(|assert\(|revert |emit |_pay\(|_fees|_setStatus\(|_check\(|Turns\.judge|credit\["
    r"|if \(.*\) .*;|table\.(phase|statuses) = )"
)

# Mutants that behave as the original does, each with the reason.
EQUIVALENT: dict[tuple[str, str], str] = {
    ("Leaderboard.sol", "if (score.points < _floor) return;"): "this check only saves a search",
    ("Leaderboard.sol", "/* if (score.points <= _floor) return; */"): "the same",
    ("MoveNames.sol", "for (uint256 j = 0; j <= i; j++) {"): "seen[i] is still zero, which no name hashes to",
    ("RockPaperScissors.sol", "require(number <= SETTLED, AlreadySettled());"): "a settled entry has more bits set",
    ("RockPaperScissors.sol", "if (entry > SETTLED) {"): "the same",
    ("RockPaperScissors.sol", "if (player >= opponent) (player, opponent) = (opponent, player);"): "they differ",
    (
        "RockPaperScissors.sol",
        "if (player <= opponent) (player, opponent) = (opponent, player);",
    ): "any fixed order does",
    (
        "Rules.sol",
        "uint256 ahead = own >= other ? own - other : own + moveCount - other;",
    ): "equal moves returned earlier",
    ("Series.sol", "uint256 number = table <= _tableCount ? table : _tableCount;"): "the two are then equal",
    ("Turns.sol", "if (s >= HIGHEST_S) return address(0);"): "an s this near the limit takes some 2^127 signings",
    ("Turns.sol", "/* if (s > HIGHEST_S) return address(0); */"): "the same: no other high s fits in 255 bits",
    ("Tables.sol", "assert(number <= SETTLED);"): "it takes 2^23 live matches to get there",
    ("Tables.sol", "/* assert(number < SETTLED); */"): "the same",
}


def mutants(line: str) -> Iterator[str]:
    code = line.split("//")[0].rstrip()
    if code.startswith("pragma"):
        return
    for old, replacements in SWAPS.items():
        for found in re.finditer(re.escape(old), code):
            for new in replacements:
                yield code[: found.start()] + new + code[found.end() :]
    if REMOVABLE.match(code):
        yield f"/* {code.strip()} */"


def forge(folder: Path, *args: str) -> bool:
    command = ["forge", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode == 0


def tests_pass(folder: Path, source: str) -> bool:
    """Only the series' own tests use the series' own files."""
    paths = ["--match-path", "tests/contracts/series/*"] if source.startswith(("Series", "Turns")) else []
    quick = forge(folder, "test", *paths, "--no-match-contract", "Invariants", "--fail-fast")
    return quick and forge(folder, "test", *paths, "--match-contract", "Invariants", "--fail-fast")


def main(only: list[str]) -> int:
    counts = {"killed": 0, "equivalent": 0, "invalid": 0, "SURVIVED": 0}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy("foundry.toml", folder)
        for source in ("contracts", "tests/contracts"):
            shutil.copytree(source, folder / source)
        if not tests_pass(folder, ""):
            sys.exit("the tests fail before any mutation")
        for path in sorted((folder / "contracts").glob("*.sol")):
            lines = path.read_text().split("\n")
            for number, line in enumerate(lines):
                place = f"{path.name}:{number + 1}"
                if only and path.name not in only and place not in only:
                    continue
                for mutant in mutants(line):
                    path.write_text("\n".join([*lines[:number], mutant, *lines[number + 1 :]]))
                    if not forge(folder, "build"):
                        verdict = "invalid"
                    elif not tests_pass(folder, path.name):
                        verdict = "killed"
                    else:
                        verdict = "equivalent" if (path.name, mutant.strip()) in EQUIVALENT else "SURVIVED"
                    counts[verdict] += 1
                    print(f"{verdict:10} {place:26} {mutant.strip()}", flush=True)
            path.write_text("\n".join(lines))
    print(counts)
    return 1 if counts["SURVIVED"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
