// After a game: its result, "Again?", what was checked, and the record.

import { type Answer, count, type Drawing, Name } from "./parts";
import type { Bracket, Cards, Game, Result, Series, View } from "./view";

const CARD_ENDINGS = {
  penalties: "on penalties",
  exhaustion: "as the cards ran out",
  idle: "40 turns passed with no capture",
  deadlock: "no queued card can beat either wall",
};

export function Verdict({ result, end }: { result: Result; end?: Cards["end"] }): Drawing {
  const how = {
    score: end ? CARD_ENDINGS[end] : [...(result.score ?? [])].sort((a, b) => b - a).join("–"),
    resignation: "by resignation",
    lost_state: "since the saved game was lost",
    walkover: "by a walkover",
  }[result.how];
  const opponent = <Name of={result.opponent} />;
  if (result.outcome === "draw") return <>A draw: {how}.</>;
  return result.outcome === "win" ? (
    <>
      You beat {opponent}, {how}.
    </>
  ) : (
    <>
      {opponent} beat you, {how}.
    </>
  );
}

/** Between two friends. */
export function Outcome({ view, result, answer }: { view: View; result: Result; answer: Answer }): Drawing {
  const play = view.game?.play;
  const opponent = <Name of={result.opponent} />;
  return (
    <section class={`card outcome ${result.outcome}`}>
      <h2 aria-live="assertive">
        <Verdict result={result} end={play?.kind === "cards" ? play.end : null} />
      </h2>
      <p>
        Games won: you {view.games_won[0]}, {opponent} {view.games_won[1]}.
      </p>
      {view.question !== null && (
        <div class="row">
          <button type="button" class="primary" onClick={() => answer(1)}>
            Again?
          </button>
          <button type="button" onClick={() => answer(0)}>
            No, thanks
          </button>
        </div>
      )}
      {view.question === null && !view.stopped && <p role="status">Waiting for {opponent} to answer.</p>}
    </section>
  );
}

function SeriesChecks({ view, game, series }: { view: View; game: Game; series: Series }): Drawing {
  const opponent = <Name of={game.opponent} />;
  return (
    <>
      <p>
        In each throw {opponent} sealed a move before yours was sent, and so could not choose after seeing it. This page
        checked that each seal opened to the move that you were shown, and that {opponent} signed every turn.
      </p>
      <ol>
        {series.throws.map((thrown, place) => (
          <li>
            The seal <code>{series.commitments[place]?.slice(0, 10)}…</code> held{" "}
            <Name of={view.moves[thrown.moves[1]]?.name} />.
          </li>
        ))}
      </ol>
    </>
  );
}

function KnockOutChecks({ bracket }: { bracket: Bracket }): Drawing {
  const decided = bracket.rounds
    .flat()
    .filter((game) => game.is_over && !game.is_bye && game.players.some((player) => player !== null));
  const walkovers = decided.filter((game) => game.is_walkover).length;
  return (
    <p>
      The organiser sealed a share of the draw before anyone entered, and this page checked that seal. In each throw,
      one move was sealed before the other was sent. The players’ own signatures prove{" "}
      {count(decided.length - walkovers, "result")}.
      {walkovers > 0 && ` Only the organiser’s word stands behind ${count(walkovers, "walkover")}.`}
    </p>
  );
}

function Checks({ view }: { view: View }): Drawing {
  const { game, bracket } = view;
  if (bracket) return <KnockOutChecks bracket={bracket} />;
  if (!game) return null;
  if (game.play.kind === "series") return <SeriesChecks view={view} game={game} series={game.play} />;
  return (
    <p>
      Before the deal, each of you sealed a chain of random numbers. Every unseen card came from both chains, so neither
      of you could know it or pick it. This page checked all {game.play.steps} signed steps against those seals.
    </p>
  );
}

function download(record: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([record], { type: "application/json" }));
  link.download = "rps-record.json";
  link.click();
}

export function Proof({ view }: { view: View }): Drawing {
  const { record } = view;
  const isEmpty = !view.bracket && view.game?.play.kind === "series" && view.game.play.throws.length === 0;
  if (!record || isEmpty) return null;
  return (
    <section class="card proof">
      <h2>What was checked</h2>
      <Checks view={view} />
      <button type="button" onClick={() => download(record)}>
        Save the record
      </button>
      <p class="fine">
        Anyone can check it again, with <code>rps verify rps-record.json</code>
      </p>
    </section>
  );
}
