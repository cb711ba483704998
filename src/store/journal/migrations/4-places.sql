-- Version 4. How each account reached each contract, so that `resume` needs no selection.

CREATE TABLE places (
    chain_id        TEXT NOT NULL,
    origin          TEXT NOT NULL,
    contract        TEXT NOT NULL,
    player          TEXT NOT NULL,
    urls            TEXT NOT NULL,        -- the endpoint and then its backups, one on each line
    keystore        TEXT,                 -- a path; NULL for a raw key or a dev account
    PRIMARY KEY (chain_id, origin, contract, player)
) STRICT, WITHOUT ROWID;

-- It served a version 1 process that was still running when the journal was upgraded.
DROP TRIGGER owner_from_match_id;
