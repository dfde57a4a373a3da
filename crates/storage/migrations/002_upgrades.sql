-- Format 2.
--
-- A migration only adds: tables, columns with a constant default or none, indexes and views. It may
-- also drop a view and define it again. It changes no row, because a run of an older format is read
-- without being migrated: what it lacks is taken to be empty (see `src/database/stand_ins.rs`).

-- Each time that this file was brought to a newer format. Empty if it was made in the one it has.
CREATE TABLE upgrade (
  to_format    INTEGER PRIMARY KEY,
  from_format  INTEGER NOT NULL CHECK (from_format < to_format),
  tool_version TEXT NOT NULL,  -- of the repeval that upgraded it
  upgraded_at  TEXT NOT NULL
) STRICT;

CREATE VIEW upgrades AS
SELECT from_format, to_format, tool_version, upgraded_at FROM upgrade;
