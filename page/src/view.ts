// What the engine gives the page to draw; src/web/view.rs makes it. In every pair the player's own comes first, except in
// a bracket.

export type Pair<T> = [T, T];
export type Outcome = "win" | "lose" | "draw";

export interface View {
  host: string | null;
  terms: Terms | null;
  moves: Move[];
  is_connected: boolean;
  /** The number of the question that is open: a move, an attack, or "Again?". */
  question: number | null;
  game: Game | null;
  last_result: Result | null;
  games_won: Pair<number>;
  knock_out: KnockOut | null;
  bracket: Bracket | null;
  /** The text of a file for `rps verify`. */
  record: string | null;
  stopped: Stopped | null;
}

export interface Terms {
  wins?: number;
  penalties?: number;
  players?: number;
  move_time?: number;
  series?: Terms;
}

export interface Move {
  name: string;
  beats: number[];
}

export interface Game {
  opponent: string;
  is_over: boolean;
  play: Series | Cards;
}

export interface Throw {
  moves: Pair<number>;
  outcome: Outcome;
}

export interface Series {
  kind: "series";
  score: Pair<number>;
  throws: Throw[];
  /** The host's, one for each throw. */
  commitments: string[];
  opponent_has_chosen: boolean;
}

export interface Side {
  wall: (number | null)[];
  queue: number;
  penalties: number;
}

export interface Attack {
  is_own: boolean;
  card: number;
  target: number;
  outcome: "capture" | "tie" | "loss";
  fells_wall: boolean;
}

export interface Cards {
  kind: "cards";
  sides: Pair<Side>;
  is_attacking: boolean;
  hand: number;
  /** Whether the card in hand would capture each place of the defender's wall. */
  captures: boolean[];
  /** The newest first. */
  attacks: Attack[];
  steps: number;
  end: "penalties" | "exhaustion" | "idle" | "deadlock" | null;
}

export interface Result {
  opponent: string;
  outcome: Outcome;
  how: "score" | "resignation" | "lost_state" | "walkover";
  score: Pair<number> | null;
  last_throw: Throw | null;
}

export interface KnockOut {
  /** In the order of arrival, and from the draw on by the players' numbers. */
  names: string[];
  own: number | null;
  is_refused_a_seat: boolean;
  is_overruled: boolean;
}

export interface Pairing {
  players: Pair<number | null>;
  winner: number | null;
  score: Pair<number> | null;
  is_over: boolean;
  is_bye: boolean;
  is_walkover: boolean;
}

export interface Bracket {
  rounds: Pairing[][];
  is_over: boolean;
  champion: number | null;
  is_out: boolean;
}

export interface Stopped {
  reason: Reason;
  detail?: string;
}

/** The last five come from the page itself. */
export type Reason =
  | "done"
  | "left"
  | "host_left"
  | "gone"
  | "lost"
  | "full"
  | "newer"
  | "elsewhere"
  | "stake"
  | "storage"
  | "foul"
  | "failed"
  | "removed"
  | "interrupted"
  | "no_invitation"
  | "no_webassembly"
  | "no_engine";
