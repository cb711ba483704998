// Choosing the screen for a view of the sitting.

import { CardsScreen } from "./cards";
import { Lobby, type Poster, Standing } from "./knock_out";
import { type Answer, type Drawing, Emblem, Heading, Name } from "./parts";
import { Outcome } from "./result";
import { SeriesScreen } from "./series";
import type { View } from "./view";

interface Props {
  view: View;
  name: string;
  poster?: Poster;
  answer: Answer;
}

export function Connecting({ host }: { host: string }): Drawing {
  return (
    <div class="connecting">
      <Emblem />
      <Heading>
        Reaching <Name of={host} />…
      </Heading>
    </div>
  );
}

/** Whether the view has anything of a game to show. */
export function hasBegun(view: View): boolean {
  const isInLobby = view.knock_out !== null && !view.stopped;
  const isSettled = view.host !== null || view.stopped !== null;
  return view.terms !== null && isSettled && (isInLobby || Boolean(view.game ?? view.last_result ?? view.bracket));
}

export function SittingScreen({ view, name, poster, answer }: Props): Drawing {
  const { game, knock_out: knockOut, bracket, last_result: result } = view;
  const isPlaying = game !== null && !game.is_over;
  if (knockOut && !bracket) return <Lobby view={view} knockOut={knockOut} poster={poster} />;
  if (knockOut && bracket && (!isPlaying || view.stopped)) {
    return <Standing view={view} bracket={bracket} knockOut={knockOut} />;
  }
  const ownName = knockOut?.names[knockOut.own ?? -1] ?? name;
  return (
    <>
      {game?.play.kind === "series" && (
        <SeriesScreen key={game.opponent} view={view} game={game} series={game.play} name={ownName} answer={answer} />
      )}
      {game?.play.kind === "cards" && (
        <CardsScreen view={view} game={game} cards={game.play} name={ownName} answer={answer} />
      )}
      {!isPlaying && result && <Outcome view={view} result={result} answer={answer} />}
    </>
  );
}
