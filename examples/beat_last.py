"""Beats the opponent's last move. Try: rps sim --players examples/beat_last.py,rock"""

import json
import sys

for line in sys.stdin:
    throw = json.loads(line)
    moves: list[str] = throw["moves"]
    seen: str = (throw["last"] or {}).get("opponent_move") or moves[-1]
    print(moves[(moves.index(seen) + 1) % len(moves)], flush=True)
