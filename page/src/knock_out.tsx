// A knock-out while the player is not in a series: the arrivals, and then the bracket. A projector shows only these.

import { BracketTree, isLive } from "./bracket";
import { bestOf, type Drawing, Emblem, Heading, Name } from "./parts";
import { Verdict } from "./result";
import { ThrowInWords } from "./series";
import type { Bracket, KnockOut, View } from "./view";

/** What a projector shows, so that others can join. */
export interface Poster {
  link: string;
  /** Rows of `#` and spaces. */
  qrCode: string;
}

function QrCode({ squares }: { squares: string }): Drawing {
  const rows = squares.split("\n");
  const runs = rows.flatMap((row, y) =>
    [...row.matchAll(/#+/g)].map((run) => `M${run.index} ${y}h${run[0].length}v1H${run.index}z`),
  );
  return (
    <svg class="qr-code" viewBox={`0 0 ${rows.length} ${rows.length}`} role="img" aria-label="QR code of the link">
      <path d={runs.join("")} />
    </svg>
  );
}

function Arrivals({ view, knockOut }: { view: View; knockOut: KnockOut }): Drawing {
  const seats = view.terms?.players ?? 0;
  return (
    <section class="arrivals" style={{ "--seats": seats }}>
      <h2 class="label" aria-live="polite">
        {knockOut.names.length} of {seats} here
      </h2>
      <ul>
        {knockOut.names.map((name) => (
          <li key={name}>
            <Name of={name} />
          </li>
        ))}
      </ul>
    </section>
  );
}

export function Lobby({ view, knockOut, poster }: { view: View; knockOut: KnockOut; poster?: Poster }): Drawing {
  if (!poster) {
    return (
      <>
        <Emblem />
        <Heading>You are in</Heading>
        <p class="lead">
          The draw is made when everyone is here, or when <Name of={view.host} /> starts it. Keep this page in view, or
          you may miss your turn.
        </p>
        <Arrivals view={view} knockOut={knockOut} />
      </>
    );
  }
  const isShort = !poster.link.includes("#");
  return (
    <div class="poster">
      <QrCode squares={poster.qrCode} />
      <div>
        <p class="label">
          <Name of={view.host} />
          ’s knock-out · {bestOf(view.terms)}
        </p>
        <Heading>Scan to play</Heading>
        <a href={poster.link} class="link">
          {isShort ? poster.link.replace("http://", "") : "The link"}
        </a>
        <Arrivals view={view} knockOut={knockOut} />
      </div>
    </div>
  );
}

function Headline({
  bracket,
  knockOut,
  isWaiting,
}: {
  bracket: Bracket;
  knockOut: KnockOut;
  isWaiting: boolean;
}): Drawing {
  if (bracket.is_over) {
    if (bracket.champion === null) return <>Nobody was there to win</>;
    return bracket.champion === knockOut.own ? (
      <>You are the champion!</>
    ) : (
      <>
        <Name of={knockOut.names[bracket.champion]} /> is the champion
      </>
    );
  }
  if (!isWaiting) return <>Who will be the champion?</>;
  return bracket.is_out ? <>You are out</> : <>You are through</>;
}

function Trophy(): Drawing {
  return (
    <svg class="picture trophy" viewBox="0 0 64 64" aria-hidden="true">
      <path d="M18 13H7c0 12 5 17 13 18M46 13h11c0 12-5 17-13 18M32 40v10" />
      <path class="gold" d="M17 7h30v17c0 10-7 17-15 17s-15-7-15-17zM20 50h24v8H20z" />
    </svg>
  );
}

export function Standing({ view, bracket, knockOut }: { view: View; bracket: Bracket; knockOut: KnockOut }): Drawing {
  const result = view.last_result;
  const { own } = knockOut;
  const isDue = bracket.rounds.flat().some((game) => isLive(game) && game.players.includes(own));
  const isWaiting = !bracket.is_over && own !== null && !isDue && !view.stopped;
  return (
    <>
      <div class="headline" aria-live="polite">
        {bracket.champion !== null && <Trophy />}
        <Heading>
          <Headline isWaiting={isWaiting} bracket={bracket} knockOut={knockOut} />
        </Heading>
      </div>
      {knockOut.is_refused_a_seat && <p class="lead">The table is full, so you can only watch.</p>}
      {result && (
        <p class="lead">
          {result.last_throw && <ThrowInWords thrown={result.last_throw} moves={view.moves} />}{" "}
          <b>
            <Verdict result={result} />
          </b>
        </p>
      )}
      {knockOut.is_overruled && (
        <p class="lead">The organiser has given a walkover in your series, which is right only if a move was late.</p>
      )}
      {isWaiting && (
        <p class="lead">
          {bracket.is_out
            ? "Stay to see who wins."
            : "Keep this page in view. Your next series starts as soon as your opponent is known."}
        </p>
      )}
      <BracketTree bracket={bracket} knockOut={knockOut} />
    </>
  );
}
