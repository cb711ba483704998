-- Version 1. Addresses and hashes are hex, and sums are decimal wei.

CREATE TABLE matches (
    id              INTEGER PRIMARY KEY,
    created_at      TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    chain_id        TEXT NOT NULL,
    origin          TEXT NOT NULL,        -- a dev chain's genesis hash
    contract        TEXT NOT NULL,
    player          TEXT NOT NULL,
    commitment      TEXT NOT NULL UNIQUE,
    move            INTEGER NOT NULL,     -- from 0
    nonce           TEXT NOT NULL UNIQUE,
    stake           TEXT NOT NULL,
    against         TEXT NOT NULL,        -- zero for the open queue
    mine_by         TEXT NOT NULL,
    offer_blocks    INTEGER NOT NULL,
    seat            TEXT,                 -- the index when last seen; a reorg can change it
    opponent        TEXT,
    exposed_to      TEXT,                 -- the opponent's commitment when the nonce first left this machine
    result          TEXT,                 -- NULL while unfinished, 'void' if nothing was staked
    opponent_move   INTEGER,
    payout          TEXT
) STRICT;
CREATE INDEX unfinished_matches ON matches (id) WHERE result IS NULL;
CREATE INDEX matches_by_player ON matches (chain_id, contract, player, id);
CREATE INDEX matches_by_seat ON matches (contract, seat);

CREATE TABLE transactions (
    id              INTEGER PRIMARY KEY,
    account         TEXT NOT NULL,        -- chain id, origin and sender
    intent          TEXT NOT NULL,        -- shared by a transaction and its replacements
    match_id        INTEGER REFERENCES matches,
    hash            TEXT NOT NULL,
    nonce           INTEGER NOT NULL,
    signed          BLOB NOT NULL,
    least_gas       INTEGER NOT NULL,
    open            INTEGER NOT NULL DEFAULT 1,  -- it may yet be mined, for all that is known
    gas_used        INTEGER,
    gas_cost        TEXT
) STRICT;
CREATE INDEX transactions_by_intent ON transactions (intent);
CREATE INDEX transactions_by_match ON transactions (match_id);
CREATE INDEX open_transactions ON transactions (account, nonce) WHERE open;
