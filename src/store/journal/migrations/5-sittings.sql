-- Version 5. Sittings that can go on after a restart, friends' scores, and gifts that are owed back.

CREATE TABLE sittings (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    ticket          TEXT NOT NULL,        -- the host's endpoint id
    is_host         INTEGER NOT NULL,
    name            TEXT NOT NULL,        -- the player's own, since two players may share a home
    owner           INTEGER NOT NULL,     -- counts the processes that have opened it; only the latest may save
    opened_at       INTEGER NOT NULL
) STRICT;

CREATE TABLE sitting_items (
    sitting         INTEGER NOT NULL,
    list            TEXT NOT NULL,
    place           INTEGER NOT NULL,
    item            TEXT NOT NULL,        -- JSON
    PRIMARY KEY (sitting, list, place)
) STRICT, WITHOUT ROWID;

CREATE TABLE friends (
    key             TEXT PRIMARY KEY,     -- their identity key
    name            TEXT NOT NULL,        -- the latest
    wins            INTEGER NOT NULL,
    losses          INTEGER NOT NULL,
    draws           INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE debts (
    chain_id        TEXT NOT NULL,
    origin          TEXT NOT NULL,
    contract        TEXT NOT NULL,
    player          TEXT NOT NULL,
    giver           TEXT NOT NULL,
    debt            TEXT NOT NULL,        -- JSON
    PRIMARY KEY (chain_id, origin, player, giver)
) STRICT, WITHOUT ROWID;

-- The name of the friend whom a series was played against, on an invitation.
ALTER TABLE series ADD COLUMN friend TEXT;
