-- Version 2. A transaction can belong to any game, and one view lists the money at risk in all of them.

ALTER TABLE transactions ADD COLUMN owner TEXT;             -- such as 'match:7'; NULL for a transfer or the like
ALTER TABLE transactions ADD COLUMN signed_at INTEGER;      -- Unix time
ALTER TABLE transactions ADD COLUMN signed_block INTEGER;   -- the latest block then
UPDATE transactions SET owner = 'match:' || match_id;
DROP INDEX transactions_by_match;
CREATE INDEX transactions_by_owner ON transactions (owner);

-- A version 1 process may be in the middle of a match while this runs. It keeps its column, and so its reveal.
CREATE TRIGGER owner_from_match_id AFTER INSERT ON transactions WHEN new.match_id NOT NULL BEGIN
    UPDATE transactions SET owner = 'match:' || new.match_id WHERE id = new.id;
END;

CREATE VIEW stakes AS
SELECT 'match:' || id AS owner, chain_id, origin, contract, player, stake, seat, exposed_to NOT NULL AS revealed
FROM matches INDEXED BY unfinished_matches WHERE result IS NULL;
