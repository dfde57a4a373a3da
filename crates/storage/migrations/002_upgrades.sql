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

-- Has its row in a file whose log holds later writes, and loses it in that log. So the row is seen
-- only where the log is missing (see `src/database/log.rs`).
CREATE TABLE log_mark (
  id        INTEGER PRIMARY KEY CHECK (id = 1),
  folded_at TEXT NOT NULL  -- the file has all that was written before this
) STRICT;

-- Each time that a scoring became the newest again, since one just like it was asked for.
CREATE TABLE scoring_return (
  id      INTEGER PRIMARY KEY,
  scoring INTEGER NOT NULL REFERENCES scoring,
  follows INTEGER NOT NULL REFERENCES scoring  -- the last that had been added by then
) STRICT;

-- The runs that `--reuse` named, in that order.
CREATE TABLE reuse_source (
  id         INTEGER PRIMARY KEY,
  path       TEXT NOT NULL,  -- as seen from this file's folder
  created_at TEXT,           -- tells it from another run at that path
  trials     INTEGER         -- how many it gave; NULL if a merge needed it, and could not find it
) STRICT;

-- A judge's reply that another run paid for.
CREATE TABLE reused_answer (
  judge       TEXT NOT NULL REFERENCES judge,
  question    TEXT NOT NULL,
  reused_from TEXT NOT NULL,
  PRIMARY KEY (judge, question)
) STRICT, WITHOUT ROWID;

-- As before, but a judge's call can have a `reused_from` too.
DROP VIEW calls;
CREATE VIEW calls AS
SELECT trial.id AS trial, cell.model, cell.condition, call.purpose, call.turn, call.attempt,
       call.state, call.http_status,
       coalesce(cell.requested_model, judge.requested_model) AS requested_model,
       call.returned_model, call.upstream, call.fingerprint, call.request_id,
       CAST(substr(base.bytes, 1, call.request_head) AS TEXT)
         || call.request_middle
         || CAST(substr(base.bytes, length(base.bytes) - call.request_tail + 1, call.request_tail)
                 AS TEXT) AS request,
       CAST(call.response AS TEXT) AS response,
       call.error, call.stop, call.input_tokens, call.output_tokens, call.cache_read_tokens,
       call.cache_write_tokens, call.reasoning_tokens, call.cost_usd, call.allowance_usd,
       call.started_at, call.latency_ms,
       CASE WHEN call.reused THEN coalesce(trial.reused_from, (
         SELECT answer.reused_from FROM reused_answer AS answer
         WHERE answer.judge = call.judge AND answer.question = call.question
       )) END AS reused_from,
       (SELECT provider_id FROM batch WHERE token = call.batch) AS batch,
       call.id AS number, trial.position
FROM call
LEFT JOIN trial ON trial.position = call.trial
LEFT JOIN cell ON cell.id = trial.cell
LEFT JOIN judge ON judge.hash = call.judge
JOIN base ON base.id = call.request_base;
