// Small pieces that several screens use.

import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Terms } from "./view";

export type Drawing = JSX.Element | null;

/** Answers the question that is open, if there is one. */
export type Answer = (choice: number) => void;

/** A stranger's text. It cannot change the direction of the words around it. */
export function Name({ of }: { of: string | null | undefined }): Drawing {
  return <bdi>{of}</bdi>;
}

/** A screen's heading takes the focus, so that a keyboard and a screen reader begin there. */
export function Heading({ children, small }: { children: ComponentChildren; small?: boolean }): Drawing {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);
  return (
    <h1 ref={heading} tabIndex={-1} class={small ? "label" : undefined}>
      {children}
    </h1>
  );
}

/** A row of dots, of which the first `filled` are. A long row is left to the number beside it. */
export function Pips({ filled, of }: { filled: number; of: number }): Drawing {
  if (of > 7) return null;
  return (
    <span class="pips" aria-hidden="true">
      {Array.from({ length: of }, (_, place) => (
        <i class={place < filled ? "filled" : undefined} />
      ))}
    </span>
  );
}

const PICTURES = new Map<string, JSX.Element>([
  [
    "rock",
    <>
      <path class="stone" d="M7 40l7-21 20-9 18 10 6 20-12 14H19z" />
      <path d="M14 19l13 12 25-11M27 31l-8 23M27 31l19 23" class="crease" />
    </>,
  ],
  [
    "paper",
    <>
      <path class="sheet" d="M14 6h25l12 12v40H14z" />
      <path d="M39 6v12h12M22 30h21M22 39h21M22 48h13" />
    </>,
  ],
  [
    "scissors",
    <>
      <path class="stone" d="M14 5c14 9 20 20 27 37l-6 3C25 32 18 20 14 5z" />
      <path class="sheet" d="M50 5C36 14 30 25 23 42l6 3C39 32 46 20 50 5z" />
      <circle class="handle" cx="20" cy="50" r="9" />
      <circle class="handle" cx="44" cy="50" r="9" />
      <circle cx="20" cy="50" r="2" />
      <circle cx="44" cy="50" r="2" />
    </>,
  ],
]);

/** A move that has no picture gets its first letter. */
export function Picture({ of }: { of: string }): Drawing {
  const picture = PICTURES.get(of.toLowerCase());
  if (!picture)
    return (
      <span class="picture initial" aria-hidden="true">
        {[...of][0]}
      </span>
    );
  return (
    <svg class="picture" viewBox="0 0 64 64" aria-hidden="true">
      {picture}
    </svg>
  );
}

export function Emblem(): Drawing {
  return (
    <div class="emblem">
      {[...PICTURES.keys()].map((name) => (
        <span class="token">
          <Picture of={name} />
        </span>
      ))}
    </div>
  );
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function bestOf(terms: Terms | null): string {
  return `best of ${2 * winsIn(terms) - 1}`;
}

export function winsIn(terms: Terms | null): number {
  return terms?.wins ?? terms?.series?.wins ?? 1;
}
