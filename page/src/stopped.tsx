// Why the page has stopped, and what to do about it.

import type { ComponentChildren } from "preact";
import { type Drawing, Name } from "./parts";
import type { Reason, Stopped, View } from "./view";

interface Explanation {
  title: ComponentChildren;
  advice: ComponentChildren;
  /** The button that starts the page again, if that can help. */
  retry?: string;
}

/** A champion needs no notice, and a host's goodbye can mean three things. */
export function stoppedIn({ stopped, bracket, knock_out: knockOut, game }: View): Stopped | null {
  if (bracket?.is_over) return null;
  if (stopped?.reason !== "host_left") return stopped;
  if (knockOut?.is_refused_a_seat) return { reason: "removed" };
  return game && !game.is_over ? { reason: "interrupted" } : stopped;
}

export function Banner({ view }: { view: View }): Drawing {
  const isBroken = view.host !== null && !view.is_connected && !view.stopped;
  return (
    <p class="banner" role="status">
      {isBroken && "The connection broke. Trying again."}
      {isBroken && view.bracket && " If it does not come back, the knock-out may have ended while you were away."}
    </p>
  );
}

function explain({ reason, detail }: Stopped, name: string): Explanation {
  const host = <Name of={name} />;
  const retry = "Try again";
  const explanations: Record<Reason, Explanation> = {
    done: { title: "Thanks for playing", advice: "You can close this page." },
    left: { title: "You have left", advice: "If the game is still on, you can go back to it.", retry: "Join again" },
    host_left: { title: <>{host} has ended this invitation</>, advice: "To play again, ask for a new link." },
    removed: {
      title: <>{host} has freed your seat</>,
      advice: "Ask them why. You can join again, with another name.",
      retry: "Join again",
    },
    interrupted: {
      title: <>{host} has left in mid-game</>,
      advice: "The game is saved. If they come back to it, so can you.",
      retry,
    },
    gone: {
      title: "Nobody answers",
      advice: <>Either {host} has gone, or you cannot reach them. Check your network, or ask for a new link.</>,
      retry,
    },
    lost: {
      title: "The connection is lost",
      advice: "Check your network. Your game is saved, and goes on if you get back in time.",
      retry,
    },
    full: {
      title: "The table is full",
      advice: <>Someone else has taken the seat. Ask {host} for a new link.</>,
      retry,
    },
    newer: {
      title: "This page is too old",
      advice: <>The invitation is from a newer rps. Reload the page, or ask {host} for a link to a newer one.</>,
      retry,
    },
    elsewhere: {
      title: "You are playing in another tab",
      advice: "Go on there, or bring the game back here.",
      retry: "Play here",
    },
    stake: {
      title: "This game is for a stake",
      advice: "A page holds no wallet, since whoever serves it could alter it. Install rps, and type this line:",
    },
    storage: {
      title: "This browser cannot save your game",
      advice: "Allow this site to store data, or leave private browsing, or use another browser.",
      retry,
    },
    foul: {
      title: "A rule was broken",
      advice: (
        <>
          {host} <Name of={detail} />. Nothing more is signed. Save any record, and ask them why.
        </>
      ),
    },
    failed: {
      title: "The game cannot go on",
      advice: (
        <>
          The cause: <Name of={detail} />. Ask {host} for a new link.
        </>
      ),
      retry,
    },
    no_invitation: {
      title: "This link has no invitation",
      advice: "Scan the QR code again, or open the whole link that you were sent.",
    },
    no_webassembly: {
      title: "This browser has no WebAssembly",
      advice: "The game needs it. Turn off Lockdown Mode for this site, or use another browser.",
    },
    no_engine: {
      title: "The game did not load",
      advice: "Check your network. If that is fine, use a newer browser.",
      retry,
    },
  };
  return explanations[reason];
}

interface Props {
  stopped: Stopped;
  host: string;
  ticket?: string;
  /** There is a game on the screen too, which has the heading. */
  isAside?: boolean;
  startAgain(): void;
}

export function StoppedNotice({ stopped, host, ticket, isAside, startAgain }: Props): Drawing {
  const { title, advice, retry } = explain(stopped, host);
  const Title = isAside ? "h2" : "h1";
  return (
    <div class="card notice" role="alert">
      <Title>{title}</Title>
      <p>{advice}</p>
      {stopped.reason === "stake" && <code class="line">rps join {ticket}</code>}
      {retry && (
        <button type="button" class="primary" onClick={startAgain}>
          {retry}
        </button>
      )}
    </div>
  );
}
