// The screen before anything is dialled: who invites the player to what, and their name.

import { useState } from "preact/hooks";
import type { Invitation } from "./invitation";
import { bestOf, count, type Drawing, Emblem, Heading, Name } from "./parts";
import type { Terms } from "./view";

function describe(terms: Terms): string {
  if (terms.players) return `A knock-out for up to ${terms.players} players. Each series is the ${bestOf(terms)}.`;
  if (terms.penalties) return `The card game Wall to wall, up to ${count(terms.penalties, "penalty point")}.`;
  return `A series of throws, the ${bestOf(terms)}.`;
}

interface Props {
  invitation: Invitation;
  savedName: string;
  /** Gives what is wrong with the name, if anything is. */
  join(name: string): Promise<string | undefined>;
}

export function Join({ invitation, savedName, join }: Props): Drawing {
  const [name, setName] = useState(savedName);
  const [mistake, setMistake] = useState<string>();
  const [isJoining, setJoining] = useState(false);
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (isJoining) return;
    setJoining(true);
    setMistake(await join(name));
    setJoining(false);
  };
  const host = <Name of={invitation.host} />;
  return (
    <>
      <Emblem />
      <Heading>{host} invites you to play</Heading>
      <p class="lead">{describe(invitation.terms)}</p>
      <form class="card" onSubmit={submit}>
        <label for="name">Your name</label>
        <input
          id="name"
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
          dir="auto"
          autocomplete="nickname"
          aria-describedby="mistake"
          aria-invalid={Boolean(mistake)}
        />
        <p id="mistake" class="mistake" role="alert">
          {mistake && `Try another: ${mistake}.`}
        </p>
        <button type="submit" class="primary" aria-busy={isJoining}>
          Join
        </button>
      </form>
      {invitation.terms.players && <a href={`${location.hash}&watch`}>Only watch</a>}
      <p class="fine">
        Nothing is at stake. This page comes from {invitation.isFromHost ? <>{host}’s computer</> : location.host}, and
        you trust whoever runs that not to have altered it to see your moves.
      </p>
    </>
  );
}
