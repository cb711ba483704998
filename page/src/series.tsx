// A series: the score, the last throw, and a button for each move.

import { useState } from "preact/hooks";
import { type Answer, bestOf, type Drawing, Heading, Name, Picture, Pips, winsIn } from "./parts";
import { Verdict } from "./result";
import type { Game, Move, Series, Throw, View } from "./view";

/** Like `paper beats rock.` The winning move comes first. */
export function ThrowInWords({ thrown, moves }: { thrown: Throw; moves: Move[] }): Drawing {
  const [own, other] = thrown.moves.map((move) => <Name of={moves[move]?.name} />);
  if (thrown.outcome === "draw") return <>Both played {own}.</>;
  return thrown.outcome === "win" ? (
    <>
      Your {own} beats {other}.
    </>
  ) : (
    <>
      Their {other} beats {own}.
    </>
  );
}

function Player(props: {
  name: string;
  side: string;
  score: number;
  wins: number;
  hasChosen: boolean | null;
}): Drawing {
  return (
    <div class={`player ${props.side}`}>
      <b class="name">
        <Name of={props.name} />
      </b>
      <span class="score">{props.score}</span>
      <Pips filled={props.score} of={props.wins} />
      {props.hasChosen !== null && (
        <span class={props.hasChosen ? "state ready" : "state"}>{props.hasChosen ? "has chosen" : "is choosing"}</span>
      )}
    </div>
  );
}

function Arena({ thrown, moves }: { thrown: Throw | undefined; moves: Move[] }): Drawing {
  const token = (side: 0 | 1): Drawing => {
    const name = thrown && moves[thrown.moves[side]]?.name;
    if (!thrown || name === undefined) return <span class="token sealed">?</span>;
    const isBeaten = thrown.outcome === (side === 0 ? "lose" : "win");
    return (
      <span class={`token ${side === 0 ? "own" : "other"} ${isBeaten ? "beaten" : ""}`}>
        <Picture of={name} />
      </span>
    );
  };
  return (
    <div class="arena" aria-hidden="true">
      {token(0)}
      <span class="versus">v</span>
      {token(1)}
    </div>
  );
}

function MoveButtons({ view, throwNumber, answer }: { view: View; throwNumber: number; answer: Answer }): Drawing {
  const [picked, setPicked] = useState<{ move: number; throwNumber: number }>();
  const isOpen = view.question !== null;
  const pick = (move: number): void => {
    if (!isOpen) return;
    setPicked({ move, throwNumber });
    answer(move);
  };
  // A disabled button would lose the keyboard's focus between throws.
  return (
    <fieldset class="moves">
      <legend class="unseen">Your move</legend>
      {view.moves.map(({ name, beats }, move) => (
        <div class="move">
          <button
            type="button"
            aria-describedby={`beats-${move}`}
            aria-disabled={!isOpen}
            class={!isOpen && picked?.throwNumber === throwNumber && picked.move === move ? "picked" : undefined}
            onClick={() => pick(move)}
          >
            <Picture of={name} />
            <b>
              <Name of={name} />
            </b>
          </button>
          <small id={`beats-${move}`}>
            {beats.map((other, place) => (
              <>
                {place === 0 ? "beats " : ", "}
                <Name of={view.moves[other]?.name} />
              </>
            ))}
          </small>
        </div>
      ))}
      {view.moves[0]?.beats.length === 0 && (
        <p class="fine">In a circle, each move beats the half that comes before it.</p>
      )}
    </fieldset>
  );
}

interface Props {
  view: View;
  game: Game;
  series: Series;
  name: string;
  answer: Answer;
}

export function SeriesScreen({ view, game, series, name, answer }: Props): Drawing {
  const thrown = series.throws.at(-1);
  const isLive = !game.is_over && !view.stopped;
  const wins = winsIn(view.terms);
  const earlier = view.knock_out && !thrown && view.last_result;
  return (
    <>
      <Heading small>
        {bestOf(view.terms)}
        {isLive && ` · throw ${series.throws.length + 1}`}
      </Heading>
      <div class="scoreboard">
        <Player
          name={name}
          side="own"
          score={series.score[0]}
          wins={wins}
          hasChosen={isLive ? view.question === null : null}
        />
        <Player
          name={game.opponent}
          side="other"
          score={series.score[1]}
          wins={wins}
          hasChosen={isLive ? series.opponent_has_chosen : null}
        />
      </div>
      <Arena key={series.throws.length} thrown={thrown} moves={view.moves} />
      <p class="call" role="status">
        {thrown && (
          <>
            <span class="unseen">Throw {series.throws.length}. </span>
            <ThrowInWords thrown={thrown} moves={view.moves} />
            <span class="unseen"> The score is {series.score.join(" to ")}.</span>
          </>
        )}
        {earlier && (
          <small>
            {earlier.last_throw && <ThrowInWords thrown={earlier.last_throw} moves={view.moves} />}{" "}
            <Verdict result={earlier} />{" "}
          </small>
        )}
        {!thrown && isLive && (
          <>
            You play <Name of={game.opponent} />.
          </>
        )}
      </p>
      {isLive && <MoveButtons view={view} throwNumber={series.throws.length} answer={answer} />}
      {isLive && view.terms?.move_time && (
        <p class="fine">Choose within {view.terms.move_time} seconds, or you lose the series.</p>
      )}
    </>
  );
}
