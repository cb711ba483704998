/*! This page includes Preact, Copyright (c) 2015-present Jason Miller, under the MIT licence. */

// The page's life: read the link, ask for a name or go on from what is saved, and then draw each view that the engine gives.

import { render } from "preact";
import { type Engine, loadEngine, type Seat, sit } from "./engine";
import { type Invitation, invitationIn } from "./invitation";
import { Join } from "./join";
import type { Poster } from "./knock_out";
import type { Drawing } from "./parts";
import { Proof } from "./result";
import { Connecting, hasBegun, SittingScreen } from "./sitting";
import { Banner, StoppedNotice, stoppedIn } from "./stopped";
import * as storage from "./storage";
import type { Reason, View } from "./view";

/** After these the last screen is kept, so that a reload shows it again, and dials nobody. */
const LAST_WORDS: Reason[] = ["done", "left", "host_left", "foul"];
/** The next question can come sooner than the second half of a double tap. */
const DOUBLE_TAP_MS = 350;

const invitation = invitationIn(new URL(location.href));
let loading: Promise<Engine | undefined> | undefined;
let seat: Seat | undefined;
let poster: Poster | undefined;

function show(screen: Drawing, { canLeave = false, isWide = false } = {}): void {
  const leave = (): unknown => confirm("Leave the game?") && seat?.leave();
  render(
    <>
      <header>
        <span class="mark">rps</span>
        {canLeave && (
          <button type="button" class="quiet" onClick={leave}>
            Leave
          </button>
        )}
      </header>
      <main class={isWide ? "wide" : undefined}>{screen}</main>
    </>,
    document.body,
  );
}

function fail(reason: Reason): void {
  const host = invitation?.host ?? "";
  show(
    <StoppedNotice stopped={{ reason }} host={host} ticket={invitation?.ticket} startAgain={() => location.reload()} />,
  );
}

function failToStore(error: unknown): void {
  fail(error instanceof DOMException && error.name === "VersionError" ? "newer" : "storage");
}

function answer(question: number | null, choice: number): void {
  if (question === null) return;
  seat?.answer(question, choice);
  document.body.classList.add("tapped");
  setTimeout(() => document.body.classList.remove("tapped"), DOUBLE_TAP_MS);
}

/** The page is not reloaded, since its server may have gone. A player who has no game yet can give another name. */
function startAgain(invitation: Invitation, view: View, name: string): void {
  if (invitation.watches || view.game || view.bracket) join(invitation, name);
  else askName(invitation, name);
}

function draw(invitation: Invitation, view: View, name: string): void {
  const host = view.host ?? invitation.host;
  const isAside = hasBegun(view);
  const stopped = stoppedIn(view);
  const notice = stopped && (
    <StoppedNotice
      stopped={stopped}
      host={host}
      ticket={invitation.ticket}
      isAside={isAside}
      startAgain={() => startAgain(invitation, view, name)}
    />
  );
  // A result comes before an ordinary goodbye, and after anything that needs the player's attention.
  const isOrdinary =
    view.game?.is_over && !view.knock_out && (stopped?.reason === "done" || stopped?.reason === "host_left");
  show(
    <>
      <Banner view={view} />
      {!isOrdinary && notice}
      {isAside && (
        <SittingScreen view={view} name={name} poster={poster} answer={(choice) => answer(view.question, choice)} />
      )}
      {!isAside && !stopped && <Connecting host={host} />}
      {isOrdinary && notice}
      {isAside && <Proof view={view} />}
    </>,
    { canLeave: !view.stopped && !invitation.watches, isWide: invitation.watches },
  );
}

function engineOrFailure(): Promise<Engine | undefined> {
  loading ??= loadEngine().catch(() => void fail("no_engine"));
  return loading;
}

async function join(invitation: Invitation, name: string): Promise<void> {
  show(<Connecting host={invitation.host} />);
  const engine = await engineOrFailure();
  if (!engine) return;
  if (invitation.watches) poster = { link: invitation.link, qrCode: engine.qrCode(invitation.link) };
  const keepAndDraw = async (view: View): Promise<void> => {
    if (view.stopped && LAST_WORDS.includes(view.stopped.reason) && !invitation.watches) {
      // Whoever sees an ending may reload at once, so it is kept first. The screen is right even if it cannot be kept.
      await storage.saveEnding(invitation.ticket, view).catch(() => {});
    }
    draw(invitation, view, name);
  };
  seat = await sit(engine, invitation, name, keepAndDraw).catch((error) => void failToStore(error));
}

function askName(invitation: Invitation, savedName: string): void {
  const engine = engineOrFailure();
  const submit = async (typed: string): Promise<string | undefined> => {
    try {
      const name = (await engine)?.checkName(typed);
      if (name) join(invitation, name);
    } catch (mistake) {
      return (mistake as Error).message;
    }
  };
  show(<Join invitation={invitation} savedName={savedName} join={submit} />);
}

async function start(): Promise<void> {
  if (!invitation) return fail("no_invitation");
  if (invitation.hasStake) return fail("stake");
  if (typeof WebAssembly === "undefined") return fail("no_webassembly");
  if (invitation.watches) return join(invitation, "Projector");
  const { profile, sitting } = await storage.lookUp(invitation.ticket);
  if (sitting?.ending) return draw(invitation, sitting.ending, sitting.name);
  return sitting ? join(invitation, sitting.name) : askName(invitation, profile?.name ?? "");
}

addEventListener("hashchange", () => location.reload());
start().catch(failToStore);
