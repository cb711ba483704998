// What the link says; src/net/page/link.rs writes it. Nothing has proved any of it, so all but the ticket is only for the
// screen before the player joins.

import type { Terms } from "./view";

export interface Invitation {
  ticket: string;
  host: string;
  terms: Terms;
  hasStake: boolean;
  /** The page comes from the inviter's own rps, which is the relay too. */
  isFromHost: boolean;
  /** The link that players open. */
  link: string;
  watches: boolean;
}

const LONGEST_NAME = 24;

export function invitationIn(url: URL): Invitation | null {
  const fields = new URLSearchParams(url.hash.slice(1));
  // The page may show the ticket in a line for a terminal, so a link must not be able to add anything to it.
  const ticket = fields
    .get("ticket")
    ?.match(/^rps1[a-z0-9]+$/i)?.[0]
    .toLowerCase();
  if (!ticket) return null;
  const count = (name: string): number | undefined => Number(fields.get(name)) || undefined;
  // A published page is on https, and no link can make it claim to be the inviter's.
  const code = url.protocol === "http:" ? fields.get("code")?.match(/^\w+$/)?.[0] : undefined;
  const watches = fields.has("watch");
  fields.delete("watch");
  return {
    ticket,
    host: [...(fields.get("from") || "Someone")].slice(0, LONGEST_NAME).join(""),
    terms: { wins: count("wins"), penalties: count("penalties"), players: count("players") },
    hasStake: fields.has("stake"),
    isFromHost: code !== undefined,
    link: new URL(code ?? `#${fields}`, url).href,
    watches,
  };
}
