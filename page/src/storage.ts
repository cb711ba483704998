// What the browser keeps: the player's name and identity key, and what each sitting's machine saves. It is IndexedDB, since
// only that has transactions across tabs.

import type { View } from "./view";

const VERSION = 1;
/** No invitation lasts this long. */
const KEPT_FOR_MS = 7 * 24 * 3600 * 1000;

export type Save = { kind: "put"; list: string; place: number; item: string } | { kind: "clear"; list: string };

export interface Profile {
  name: string;
  /** It holds no money. */
  key: string;
}

export interface Sitting {
  ticket: string;
  name: string;
  /** The one tab that may save, and so the one that may sign. */
  owner: string;
  opened: number;
  /** The last screen of a sitting that is over. */
  ending?: View;
}

interface Tables {
  profile: IDBObjectStore;
  sittings: IDBObjectStore;
  saves: IDBObjectStore;
}

export function randomKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  return `0x${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

const thisTab = randomKey();

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Resolves once the work is on the disk. The database is opened each time, since a phone may close it in the background. */
async function transact<T>(work: (tables: Tables) => Promise<T>): Promise<T> {
  const opening = indexedDB.open("rps", VERSION);
  opening.onupgradeneeded = () => {
    opening.result.createObjectStore("profile");
    opening.result.createObjectStore("sittings", { keyPath: "ticket" });
    opening.result.createObjectStore("saves");
  };
  const database = await resultOf(opening);
  const transaction = database.transaction(["profile", "sittings", "saves"], "readwrite", { durability: "strict" });
  database.close();
  const committed = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const table = (name: keyof Tables): IDBObjectStore => transaction.objectStore(name);
  const working = work({ profile: table("profile"), sittings: table("sittings"), saves: table("saves") });
  working.catch(() => transaction.error ?? transaction.abort());
  return (await Promise.all([working, committed]))[0];
}

/** The keys that begin so. An array sorts after every string and number. */
function startingWith(...start: string[]): IDBKeyRange {
  return IDBKeyRange.bound(start, [...start, []]);
}

/** It also forgets the sittings that are too old to go on. */
export function lookUp(ticket: string): Promise<{ profile?: Profile; sitting?: Sitting }> {
  return transact(async ({ profile, sittings, saves }) => {
    for (const old of await resultOf<Sitting[]>(sittings.getAll())) {
      if (old.opened < Date.now() - KEPT_FOR_MS) {
        sittings.delete(old.ticket);
        saves.delete(startingWith(old.ticket));
      }
    }
    return { profile: await resultOf(profile.get("own")), sitting: await resultOf(sittings.get(ticket)) };
  });
}

/** Makes this tab the sitting's owner, and gives all that earlier tabs have saved. */
export function takeOver(ticket: string, name: string): Promise<{ key: string; saved: Save[] }> {
  return transact(async ({ profile, sittings, saves }) => {
    const key = (await resultOf<Profile | undefined>(profile.get("own")))?.key ?? randomKey();
    profile.put({ name, key } satisfies Profile, "own");
    sittings.put({ ticket, name, owner: thisTab, opened: Date.now() } satisfies Sitting);
    return { key, saved: await resultOf(saves.getAll(startingWith(ticket))) };
  });
}

/** Gives false, and does nothing, if another tab has taken the sitting over. */
function asOwner(ticket: string, work: (tables: Tables, sitting: Sitting) => void): Promise<boolean> {
  return transact(async (tables) => {
    const sitting = await resultOf<Sitting | undefined>(tables.sittings.get(ticket));
    if (sitting?.owner !== thisTab) return false;
    work(tables, sitting);
    return true;
  });
}

export function save(ticket: string, changes: Save[]): Promise<boolean> {
  return asOwner(ticket, ({ saves }) => {
    for (const change of changes) {
      if (change.kind === "put") saves.put(change, [ticket, change.list, change.place]);
      else saves.delete(startingWith(ticket, change.list));
    }
  });
}

export function saveEnding(ticket: string, ending: View): Promise<boolean> {
  return asOwner(ticket, ({ sittings }, sitting) => sittings.put({ ...sitting, ending }));
}
