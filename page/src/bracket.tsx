// A knock-out's bracket. On a wide screen its two halves face each other across the final; on a phone its rounds are a list.

import { type Drawing, Name } from "./parts";
import type { Bracket, KnockOut, Pairing } from "./view";

function Entry({ game, side, knockOut }: { game: Pairing; side: 0 | 1; knockOut: KnockOut }): Drawing {
  const player = game.players[side];
  if (player === null) return <span class="entry empty">{game.is_bye ? "bye" : game.is_over ? "nobody" : "…"}</span>;
  const hasWon = player === game.winner;
  const standing = !game.is_over ? "" : hasWon ? "through" : "out";
  const score = game.is_walkover ? hasWon && "walkover" : (game.score?.[side] ?? (isLive(game) && 0));
  return (
    <span class={`entry ${standing} ${player === knockOut.own ? "own" : ""}`}>
      <span class="name">
        <Name of={knockOut.names[player]} />
      </span>
      <span class="unseen"> {standing} </span>
      <span class={game.is_walkover ? "walkover" : "throws"}>{score}</span>
    </span>
  );
}

export function isLive(game: Pairing): boolean {
  return !game.is_over && !game.players.includes(null);
}

function titleOf(games: Pairing[], round: number): string {
  return ["Final", "Semi-finals"][games.length - 1] ?? `Round ${round + 1}`;
}

export function BracketTree({ bracket, knockOut }: { bracket: Bracket; knockOut: KnockOut }): Drawing {
  const columns = 2 * bracket.rounds.length - 1;
  const rows = Math.ceil((bracket.rounds[0]?.length ?? 1) / 2);
  const half = (games: Pairing[], column: number, side: string): Drawing => (
    <ol class={side} style={{ "--column": column }}>
      {games.map((game) => (
        <li class={game.is_bye ? "bye" : isLive(game) ? "live" : undefined}>
          <div class="pairing">
            <Entry game={game} side={0} knockOut={knockOut} />
            <Entry game={game} side={1} knockOut={knockOut} />
          </div>
        </li>
      ))}
    </ol>
  );
  return (
    <div class="bracket" style={{ "--columns": columns, "--rows": rows }}>
      {bracket.rounds.map((games, round) => (
        <section>
          <h2 class="label" style={{ "--column": round + 1 }}>
            {titleOf(games, round)}
          </h2>
          {games.length === 1 ? (
            half(games, round + 1, "final")
          ) : (
            <>
              {half(games.slice(0, games.length / 2), round + 1, "left")}
              <p class="label" style={{ "--column": columns - round }} aria-hidden="true">
                {titleOf(games, round)}
              </p>
              {half(games.slice(games.length / 2), columns - round, "right")}
            </>
          )}
        </section>
      ))}
    </div>
  );
}
