-- Version 3. Series, and their signed turns.

CREATE TABLE series (
    id              INTEGER PRIMARY KEY,
    created_at      TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    chain_id        TEXT NOT NULL,
    origin          TEXT NOT NULL,
    contract        TEXT NOT NULL,        -- the match contract, which the player names
    series_contract TEXT NOT NULL,
    player          TEXT NOT NULL,
    series_id       TEXT NOT NULL,
    is_host         INTEGER NOT NULL,
    key             TEXT NOT NULL UNIQUE, -- private, and for this series alone
    endpoint_key    TEXT NOT NULL,        -- the same, for the connection
    host_key        TEXT NOT NULL,        -- an address
    stake           TEXT NOT NULL,
    wins            INTEGER NOT NULL,
    against         TEXT NOT NULL,        -- whom a host admits, or zero
    mine_by         TEXT NOT NULL,        -- joinBy or mineBy
    contact         TEXT NOT NULL,
    route           TEXT NOT NULL,
    relays          TEXT NOT NULL,        -- the player's own, one on each line
    was_seen        INTEGER NOT NULL DEFAULT 0,
    opponent        TEXT,
    opponent_key    TEXT,                 -- set once the join is confirmed
    concession      TEXT,                 -- the opponent's, as JSON
    last_reveal     TEXT,                 -- of the deciding throw, as JSON
    result          TEXT,                 -- NULL while unfinished, 'void' if nothing was staked, or the status
    payout          TEXT
) STRICT;
CREATE INDEX unfinished_series ON series (id) WHERE result IS NULL;
CREATE INDEX series_by_player ON series (chain_id, contract, player, id);

-- The key is what keeps one turn for each number. A deep reorg can bring another opponent, with turns of their own.
CREATE TABLE turns (
    series          INTEGER NOT NULL REFERENCES series,
    opponent_key    TEXT NOT NULL,
    number          INTEGER NOT NULL,
    turn            TEXT NOT NULL,        -- as JSON
    hidden_move     INTEGER,              -- these two open a host's own commitment
    hidden_nonce    TEXT,
    PRIMARY KEY (series, opponent_key, number)
) STRICT, WITHOUT ROWID;

DROP VIEW stakes;
CREATE VIEW stakes AS
SELECT 'match:' || id AS owner, chain_id, origin, contract, player, stake, seat, exposed_to NOT NULL AS revealed,
    0 AS turns
FROM matches INDEXED BY unfinished_matches WHERE result IS NULL
UNION ALL
SELECT 'series:' || id, chain_id, origin, contract, player, stake, iif(was_seen, series_id, NULL), 0, 4 * wins + 4
FROM series INDEXED BY unfinished_series WHERE result IS NULL;
