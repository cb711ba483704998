// The engine, which has every rule and the connection. src/web/mod.rs has its side of these calls.

import type { Invitation } from "./invitation";
import * as storage from "./storage";
import type { View } from "./view";

export interface Seat {
  answer(question: number, choice: number): void;
  leave(): void;
}

interface Page {
  save(saves: string): Promise<boolean>;
  draw(view: string): void;
}

export interface Engine {
  default(): Promise<unknown>;
  Seat: new (page: Page, request: string) => Seat;
  checkName(typed: string): string;
  qrCode(link: string): string;
}

/** The engine is most of the download, so it loads while the player types their name. */
export async function loadEngine(): Promise<Engine> {
  const engine: Engine = await import(new URL("engine.js", import.meta.url).href);
  await engine.default();
  return engine;
}

/** Dials the host. A watcher signs nothing, and so needs no storage. */
export async function sit(
  engine: Engine,
  invitation: Invitation,
  name: string,
  draw: (view: View) => void,
): Promise<Seat> {
  const { ticket, watches, isFromHost } = invitation;
  const { key, saved } = watches ? { key: storage.randomKey(), saved: [] } : await storage.takeOver(ticket, name);
  const page: Page = {
    save: async (saves) => watches || storage.save(ticket, JSON.parse(saves)),
    draw: (view) => draw(JSON.parse(view)),
  };
  const relay = isFromHost ? location.origin : null;
  return new engine.Seat(page, JSON.stringify({ ticket, relay, name, identity_key: key, watches, saved }));
}
