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

-- What came with a trial that was made elsewhere. Its one call has no request, and the empty text
-- for the time at which it started. Its cell has the empty text for its output mode.
CREATE TABLE imported (
  trial       INTEGER PRIMARY KEY REFERENCES trial,
  file        INTEGER NOT NULL,  -- indexes the files of the experiment's `import`
  number      INTEGER NOT NULL,  -- the record's line or row there
  answer      TEXT NOT NULL,     -- how its reply is read
  has_schema  INTEGER NOT NULL,  -- if not, its contract only says what kind of value the label is
  verdict     TEXT NOT NULL,
  scores      TEXT,              -- JSON
  -- Its prompt, where that is not the one that its task has under its condition.
  own_setup   INTEGER REFERENCES setup,
  own_message TEXT
) STRICT;

-- The verdict that an imported trial came with, where that counts in its success.
ALTER TABLE score ADD COLUMN recorded TEXT;

-- The end of what the user's own program printed beside its answer.
ALTER TABLE call ADD COLUMN log TEXT;
-- How long a stream took to bring its first token. NULL for a plain call.
ALTER TABLE call ADD COLUMN first_token_ms INTEGER;

-- As before, with those two, and a judge's call can have a `reused_from` too.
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
       call.error,
       CASE WHEN call.started_at != '' OR call.raw_stop IS NOT NULL THEN call.stop END AS stop,
       call.input_tokens, call.output_tokens, call.cache_read_tokens,
       call.cache_write_tokens, call.reasoning_tokens, call.cost_usd, call.allowance_usd,
       nullif(call.started_at, '') AS started_at, call.latency_ms,
       CASE WHEN call.reused THEN coalesce(trial.reused_from, (
         SELECT answer.reused_from FROM reused_answer AS answer
         WHERE answer.judge = call.judge AND answer.question = call.question
       )) END AS reused_from,
       (SELECT provider_id FROM batch WHERE token = call.batch) AS batch,
       call.id AS number, trial.position, call.log, call.first_token_ms
FROM call
LEFT JOIN trial ON trial.position = call.trial
LEFT JOIN cell ON cell.id = trial.cell
LEFT JOIN judge ON judge.hash = call.judge
JOIN base ON base.id = call.request_base;

-- A score's grades. Each is NULL where it does not apply, and under a scorer older than version 2.
ALTER TABLE score ADD COLUMN field_accuracy REAL;
ALTER TABLE score ADD COLUMN values_right INTEGER;
ALTER TABLE score ADD COLUMN values_wanted INTEGER;
ALTER TABLE score ADD COLUMN values_given INTEGER;
-- JSON: [right, missed, wrong, given, invented, nulls, nulls right] by pointer, without the zeros at
-- the end. A pointer is left out if `fields` says it all: each value judged was wanted and given.
ALTER TABLE score ADD COLUMN field_grades TEXT;
-- JSON: a list of [pointer, expected class, given class, count].
ALTER TABLE score ADD COLUMN classes TEXT;
-- JSON: the user's own numbers by name, with null where there was no valid output.
ALTER TABLE score ADD COLUMN scores TEXT;
-- A hash of the value at the verifier's `vote`, and whether that value is right.
ALTER TABLE score ADD COLUMN vote INTEGER;
ALTER TABLE score ADD COLUMN vote_right INTEGER;

CREATE INDEX score_with_own_scores ON score (scoring) WHERE scores IS NOT NULL;

-- As before, with the grades at their ends.
DROP VIEW scores;
CREATE VIEW scores AS
SELECT scoring.name AS scoring, scoring.id > 1 AS post_hoc,
       trial.id AS trial, cell.model, cell.condition, task.family, task.name AS task, task."group", trial.repeat,
       trial.status,
       coalesce(score.structure, 'unscored') AS structure,
       coalesce(score.semantics, CASE WHEN label.layers & 2 THEN 'unscored' ELSE 'n/a' END) AS semantics,
       coalesce(score.decision, CASE WHEN label.layers & 4 THEN 'unscored' ELSE 'n/a' END) AS decision,
       coalesce(score.protocol, CASE WHEN label.layers & 8 THEN 'unscored' ELSE 'n/a' END) AS protocol,
       score.success, score.success_repaired, score.stated_decision, label.decision AS expected_decision, label.expect,
       CASE score.output WHEN '' THEN (SELECT text FROM call WHERE id = trial.final_call) ELSE score.output END AS output,
       coalesce(score.findings, '[]') AS findings, trial.position,
       score.field_accuracy, score.values_right, score.values_wanted, score.values_given, score.scores
FROM scoring
JOIN measured_trial AS trial
JOIN cell ON cell.id = trial.cell
JOIN task ON task.id = trial.task
JOIN label ON label.scoring = scoring.id AND label.task = task.id
LEFT JOIN score ON score.scoring = scoring.id AND score.trial = trial.position;

DROP VIEW trials;
CREATE VIEW trials AS
SELECT trial.id, scores.model, scores.condition, scores.family, scores.task, scores."group", trial.repeat, trial.status,
       CASE WHEN imported.trial IS NULL OR final.raw_stop IS NOT NULL THEN final.stop END AS stop,
       cell.requested_model, final.returned_model, final.upstream, final.text,
       (SELECT sum(input_tokens) FROM call WHERE call.trial = trial.position) AS input_tokens,
       (SELECT sum(output_tokens) FROM call WHERE call.trial = trial.position) AS output_tokens,
       -- SQL adds in floating point, so this is right to 12 places. `export` is exact.
       (SELECT CASE WHEN count(*) > 0 AND count(cost_usd) = count(*)
                    THEN rtrim(rtrim(printf('%.12f', sum(cost_usd)), '0'), '.') END
        FROM call WHERE call.trial = trial.position) AS cost_usd,
       (SELECT sum(latency_ms) FROM call WHERE call.trial = trial.position) AS latency_ms,
       (SELECT count(*) FROM call WHERE call.trial = trial.position) AS calls,
       scores.output, CASE WHEN imported.has_schema IS NOT 0 THEN setup.schema_hash END AS schema_hash,
       scores.stated_decision,
       (SELECT count(*) FROM tool_call WHERE tool_call.trial = trial.position AND executed) AS executions,
       scores.structure, scores.semantics, scores.decision, scores.protocol, scores.success, scores.findings,
       scores.success_repaired, nullif(cell.output_mode, '') AS output_mode,
       adaptation.sent_hash AS adapted_schema_hash,
       task.input, scores.expect, scores.expected_decision, task.tags, trial.reused_from, trial.position,
       scores.field_accuracy, scores.values_right, scores.values_wanted, scores.values_given, scores.scores,
       (SELECT first_token_ms FROM call WHERE call.trial = trial.position AND state = 'replied'
        ORDER BY call.id LIMIT 1) AS first_token_ms
FROM scores
JOIN trial ON trial.position = scores.position
JOIN cell ON cell.id = trial.cell
JOIN task ON task.id = trial.task
JOIN prompt ON prompt.task = trial.task AND prompt.condition = cell.condition
LEFT JOIN imported ON imported.trial = trial.position
JOIN setup ON setup.id = coalesce(imported.own_setup, prompt.setup)
LEFT JOIN adaptation ON adaptation.cell = cell.id AND adaptation.schema_hash = setup.schema_hash
LEFT JOIN call AS final ON final.id = trial.final_call
WHERE NOT scores.post_hoc;

-- Where `expect` began as a model's output: that model and condition, and a digest of the output.
ALTER TABLE label ADD COLUMN draft TEXT;

CREATE INDEX drafted_label ON label (scoring, task) WHERE draft IS NOT NULL;
