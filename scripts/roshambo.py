"""The predictor against the bots of the 1999 and 2000 RoShamBo programming competitions, as OpenSpiel has them."""

import ctypes
import json
import shlex
import statistics
import subprocess
import sys

import pyspiel

THROWS = 1000
RUNS = 10


def play_as(name: str, seed: int) -> None:
    """Speaks the protocol of `exec:` for one bot."""
    # The bots draw from the C library's generator, which would otherwise give every run the same numbers.
    ctypes.CDLL(None).srandom(seed)
    game = pyspiel.load_game(f"repeated_game(stage_game=matrix_rps(),num_repetitions={THROWS})")
    bot, state = pyspiel.make_roshambo_bot(0, name, THROWS), game.new_initial_state()
    for line in sys.stdin:
        throw = json.loads(line)
        if last := throw["last"]:
            state.apply_actions([throw["moves"].index(last[key]) for key in ("move", "opponent_move")])
        print(throw["moves"][bot.step(state)], flush=True)


def score(rps: str, strategy: str, name: str, seed: int) -> int:
    """Wins less losses."""
    players = f"{strategy},exec:{shlex.join([sys.executable, __file__, '--bot', name, str(seed)])}"
    command = [rps, "sim", "--json", "--games", str(THROWS), "--seed", str(seed), "--players", players]
    own, other = json.loads(subprocess.check_output(command))["players"]
    return int(own["wins"] - other["wins"])


def main(rps: str, strategy: str = "predictor") -> None:
    means = {}
    for name in pyspiel.roshambo_bot_names():
        means[name] = statistics.mean(score(rps, strategy, name, seed) for seed in range(1, RUNS + 1))
        print(f"{name:20} {means[name]:6.0f}", flush=True)
    print(f"{strategy}: {statistics.mean(means.values()):.1f} on average, and {min(means.values()):.0f} at worst")


if __name__ == "__main__":
    if sys.argv[1] == "--bot":
        play_as(sys.argv[2], int(sys.argv[3]))
    else:
        main(*sys.argv[1:])
