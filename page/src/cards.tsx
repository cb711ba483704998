// Wall to wall: both walls, the attacking card, the latest attacks, and the rules.

import { type Answer, type Drawing, Heading, Name, Pips } from "./parts";
import type { Attack, Cards, Game, Side, View } from "./view";

function Owner({ name, side, limit }: { name: string; side: Side; limit: number }): Drawing {
  return (
    <p class="owner">
      <b class="name">
        <Name of={name} />
      </b>
      <span>{side.queue} in the queue</span>
      <span>
        penalties {side.penalties} of {limit} <Pips filled={side.penalties} of={limit} />
      </span>
    </p>
  );
}

/** With `attack`, its cards are buttons. */
function Wall({ side, cards, attack }: { side: Side; cards: Cards; attack?: Answer }): Drawing {
  const card = (rank: number | null, place: number): Drawing => {
    if (rank === null)
      return (
        <span class="playing-card fallen">
          <span class="unseen">fallen</span>
        </span>
      );
    if (!attack) return <span class="playing-card">{rank}</span>;
    const forecast = cards.captures[place] ? "capture" : rank === cards.hand ? "tie" : "lose";
    return (
      <button type="button" class={`playing-card ${forecast}`} onClick={() => attack(place)}>
        <span class="unseen">Attack the </span>
        {rank}
        <span class="unseen"> in place {place + 1}, and </span>
        <small>{forecast}</small>
      </button>
    );
  };
  return <div class="wall">{side.wall.map(card)}</div>;
}

function AttackInWords({ attack, opponent }: { attack: Attack; opponent: string }): Drawing {
  const tied = attack.card === attack.target ? "tied for too long with" : "lost to";
  const verb = { capture: "captured", tie: "tied with", loss: tied }[attack.outcome];
  return (
    <li class={attack.is_own ? "own" : "other"}>
      {attack.is_own ? (
        "Your"
      ) : (
        <>
          <Name of={opponent} />
          ’s
        </>
      )}{" "}
      {attack.card} {verb} a {attack.target}.{attack.fells_wall && <b> The wall fell!</b>}
    </li>
  );
}

function Rules(): Drawing {
  return (
    <details class="card">
      <summary>The rules</summary>
      <p>
        Each of you has 20 cards, ranked 0 to 4. Three stand in your wall, and the rest wait in your queue. The attacker
        turns over the next card, and sends it against the other wall.
      </p>
      <ul>
        <li>
          <b>A higher card captures</b>, and leaves the game. So does a 0 against a 4. The attack goes on.
        </li>
        <li>
          <b>A lower card is lost</b> to the defender’s queue, and the turn ends.
        </li>
        <li>
          <b>An equal card</b> goes to the back of its own queue, and the next is drawn. Once all have tied, a tie is a
          loss.
        </li>
      </ul>
      <p>
        Captured cards join your queue, and walls are refilled after each turn. A wall that falls whole costs its owner
        a penalty. You lose at the penalty limit, or when your cards run out. The game is drawn after 40 turns with no
        capture, or when no queued card beats either wall.
      </p>
      <p>An attack that leaves you no real choice is played for you.</p>
    </details>
  );
}

interface Props {
  view: View;
  game: Game;
  cards: Cards;
  name: string;
  answer: Answer;
}

export function CardsScreen({ view, game, cards, name, answer }: Props): Drawing {
  const limit = view.terms?.penalties ?? 0;
  const [own, other] = cards.sides;
  const isLive = !game.is_over && !view.stopped;
  return (
    <>
      <Heading small>Wall to wall</Heading>
      <section class="side other" aria-label="Their wall">
        <Owner name={game.opponent} side={other} limit={limit} />
        <Wall side={other} cards={cards} attack={isLive && view.question !== null ? answer : undefined} />
      </section>
      {isLive && (
        <p class={`hand ${cards.is_attacking ? "own" : "other"}`} role="status">
          <span class="playing-card">{cards.hand}</span>
          <span>
            {cards.is_attacking ? (
              "is your card. Pick one above to attack."
            ) : (
              <>
                is <Name of={game.opponent} />
                ’s card. They are picking one of yours.
              </>
            )}
          </span>
        </p>
      )}
      <section class="side own" aria-label="Your wall">
        <Wall side={own} cards={cards} />
        <Owner name={name} side={own} limit={limit} />
      </section>
      {isLive && (
        <>
          <ol class="attacks" aria-label="The latest attacks" aria-live="polite">
            {cards.attacks.map((attack) => (
              <AttackInWords attack={attack} opponent={game.opponent} />
            ))}
          </ol>
          <Rules />
        </>
      )}
    </>
  );
}
