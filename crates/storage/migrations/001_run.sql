-- A run: a frozen suite, every call made for it, and every scoring of it.
--
-- Tables have singular names and may change between versions. The views at the end have plural
-- names and are the stable way to query a run.
--
-- Money is a decimal string, NULL when unknown. Times are RFC 3339, in UTC.

-- What is frozen ---------------------------------------------------------------------------------

CREATE TABLE run (
  id           INTEGER PRIMARY KEY CHECK (id = 1),
  name         TEXT NOT NULL,
  suite_hash   TEXT NOT NULL,
  suite_folder TEXT NOT NULL,  -- as seen from this file's folder; only to tell whether the suite has changed
  tool_version TEXT NOT NULL,
  created_at   TEXT NOT NULL,
  shard        INTEGER NOT NULL DEFAULT 1,  -- each shard holds the whole plan, and runs its share
    shards       INTEGER NOT NULL DEFAULT 1 CHECK (shard BETWEEN 1 AND shards),
    experiment   TEXT NOT NULL   -- JSON: models, conditions, cells, families, tools and limits
) STRICT;

CREATE TABLE blob (
  sha256 TEXT PRIMARY KEY,
  bytes  BLOB NOT NULL
) STRICT;

CREATE TABLE cell (
  id              INTEGER PRIMARY KEY,  -- indexes the experiment's cells
  model           TEXT NOT NULL,
  condition       TEXT NOT NULL,
  requested_model TEXT NOT NULL,
  output_mode     TEXT NOT NULL
) STRICT;

CREATE TABLE task (
  id             INTEGER PRIMARY KEY,
  family         TEXT NOT NULL,
  name           TEXT NOT NULL,  -- the id that the suite gives it
  "group"        TEXT,
  split          TEXT NOT NULL,
  tags           TEXT NOT NULL,  -- JSON, as are the next two
  input          TEXT NOT NULL,
  documents      TEXT NOT NULL,
  tools_withheld INTEGER NOT NULL,
    extras         TEXT            -- JSON: its own earlier turns, attachments and functions, if it has any
) STRICT;

CREATE TABLE schema (
  hash TEXT PRIMARY KEY,
  text TEXT NOT NULL
) STRICT;

-- Under `adapt_schema`: what a cell sends in place of a contract.
CREATE TABLE adaptation (
  cell        INTEGER NOT NULL REFERENCES cell,
  schema_hash TEXT NOT NULL REFERENCES schema,
  sent_hash   TEXT NOT NULL REFERENCES schema,
  PRIMARY KEY (cell, schema_hash)
) STRICT;

-- The part of a prompt that tasks share.
CREATE TABLE setup (
  id          INTEGER PRIMARY KEY,
  preamble    TEXT NOT NULL,  -- JSON: the system message and earlier turns
  schema_hash TEXT NOT NULL REFERENCES schema,
  tools       TEXT NOT NULL   -- JSON
) STRICT;

-- A whole message or request, whose start and end others share.
CREATE TABLE base (
    id    INTEGER PRIMARY KEY,
    bytes BLOB NOT NULL
) STRICT;

-- Templates are rendered when the run is frozen, so that no later version can word a prompt differently.
CREATE TABLE prompt (
  task      INTEGER NOT NULL REFERENCES task,
  condition TEXT NOT NULL,
  setup     INTEGER NOT NULL REFERENCES setup,
  -- The text of the last user message, stored as a call's request is.
    base      INTEGER NOT NULL REFERENCES base,
    head      INTEGER NOT NULL,
    tail      INTEGER NOT NULL,
    middle    TEXT NOT NULL,
  PRIMARY KEY (task, condition)
) STRICT, WITHOUT ROWID;

CREATE TABLE trial (
  position      INTEGER PRIMARY KEY,  -- in the shuffled order
  id            TEXT NOT NULL,        -- a hash of what is sent, with the family, task and repeat
  cell          INTEGER NOT NULL REFERENCES cell,
  task          INTEGER NOT NULL REFERENCES task,
  repeat        INTEGER NOT NULL CHECK (repeat >= 1),
  preflight     INTEGER NOT NULL,     -- a trial of a dev task, which no rate counts
  status        TEXT NOT NULL DEFAULT 'pending' CHECK (status = 'pending' OR status = 'replied' OR status = 'error'),
  final_call    INTEGER,              -- the call whose reply is judged
  answer_hash   INTEGER,              -- of that reply's answer, to tell whether repeats agree
  repaired_call INTEGER,              -- the last reply, if the model was asked again
  reused_from   TEXT,                 -- the run that made its calls, if this one took them over
    error_cause   TEXT,
  error_message TEXT,                 -- of a trial that replied: why a repair got no reply
  CHECK ((status = 'replied') = (final_call IS NOT NULL)),
  CHECK ((status = 'error') = (error_cause IS NOT NULL))
) STRICT;

CREATE INDEX trial_in_preflight ON trial (cell) WHERE preflight;

-- What happened ----------------------------------------------------------------------------------

-- One `run` or `resume`.
CREATE TABLE launch (
  id           INTEGER PRIMARY KEY,
  started_at   TEXT NOT NULL,
  tool_version TEXT NOT NULL,
  limits       TEXT NOT NULL,  -- JSON, with flags applied
  base_urls    TEXT NOT NULL   -- JSON, by model
) STRICT;



-- A row is committed, with its calls, before the batch is submitted. It is open while any of them is 'sent'.
CREATE TABLE batch (
    token       TEXT PRIMARY KEY,  -- random; each call's `custom_id` starts with it
    model       INTEGER NOT NULL,  -- indexes the experiment's models
    created_at  TEXT NOT NULL,
    provider_id TEXT               -- NULL until the provider is known to have it
) STRICT;

-- A model that has been asked about outputs. Its rubric and fields are in the verifier of each scoring that heard it.
CREATE TABLE judge (
    hash            TEXT PRIMARY KEY,
    requested_model TEXT NOT NULL
) STRICT;

-- A row is committed before its request is sent, and filled in when the call ends.
CREATE TABLE call (
  id                 INTEGER PRIMARY KEY,
  trial              INTEGER REFERENCES trial,  -- NULL for a judge's call, which has the next two instead
    judge              TEXT REFERENCES judge,
    question           TEXT,                      -- a hash of what the judge was asked
    purpose            TEXT NOT NULL,
  turn               INTEGER NOT NULL CHECK (turn >= 1),
  attempt            INTEGER NOT NULL CHECK (attempt >= 1),
  started_at         TEXT NOT NULL,
  batch              TEXT REFERENCES batch,
    reused             INTEGER NOT NULL DEFAULT 0,  -- made and paid for by another run
    -- 'lost': the process died with the call in flight.
  state              TEXT NOT NULL CHECK (state = 'sent' OR state = 'replied' OR state = 'failed' OR state = 'lost'),
  cost_usd           TEXT,
  allowance_usd      TEXT,  -- the worst case, held while the cost is unknown
  latency_ms         INTEGER,
  http_status        INTEGER,
  request_id         TEXT,
  error              TEXT,
  -- Decoded from the response.
  input_tokens       INTEGER,
  output_tokens      INTEGER,
  cache_read_tokens  INTEGER,
  cache_write_tokens INTEGER,
  reasoning_tokens   INTEGER,
  returned_model     TEXT,
  upstream           TEXT,
  fingerprint        TEXT,
  stop               TEXT,
  raw_stop           TEXT,
  malformed          INTEGER,
  text               TEXT,
  tool_calls         TEXT,  -- JSON
  echo               TEXT,  -- JSON: the assistant's turn, to send back unchanged
  -- The request is the first `request_head` bytes of its base, `request_middle`, and the last `request_tail`.
    -- It has a mark with the file's hash in place of each attachment's base64.
  request_base       INTEGER NOT NULL REFERENCES base,
  request_head       INTEGER NOT NULL,
  request_tail       INTEGER NOT NULL,
  request_middle     TEXT NOT NULL,
  response           BLOB,
  CHECK ((trial IS NULL) != (judge IS NULL)),
    CHECK (cost_usd IS NULL OR allowance_usd IS NULL)
) STRICT;

CREATE INDEX call_by_trial ON call (trial);
CREATE INDEX call_in_flight ON call (id) WHERE state = 'sent';

-- A row is committed before its tool runs.
CREATE TABLE tool_call (
  trial     INTEGER NOT NULL REFERENCES trial,
  ordinal   INTEGER NOT NULL,
  turn      INTEGER NOT NULL,
  call_id   TEXT NOT NULL,     -- the provider's id for it
  name      TEXT NOT NULL,
  delivery  INTEGER NOT NULL,  -- the harness handed over the final output
  gate      TEXT NOT NULL,
  executed  INTEGER,           -- NULL: started, and not known to have ended
  is_error  INTEGER NOT NULL,
  document  TEXT,
  arguments TEXT NOT NULL,
  result    TEXT NOT NULL,
  PRIMARY KEY (trial, ordinal)
) STRICT;

-- What was concluded -----------------------------------------------------------------------------

-- A judge against labels. Only a judge's latest counts.
CREATE TABLE calibration (
    id     INTEGER PRIMARY KEY,
    judge  TEXT NOT NULL,
    result TEXT NOT NULL  -- JSON
) STRICT;

-- A later sheet of the same reviewer replaces their verdicts on the same trials.
CREATE TABLE review (
    trial       INTEGER NOT NULL REFERENCES trial,
    reviewer    TEXT NOT NULL,
    adjudicates INTEGER NOT NULL,
    kind        TEXT NOT NULL,
    passes      INTEGER NOT NULL,
    note        TEXT,
    imported_at TEXT NOT NULL,
    PRIMARY KEY (trial, reviewer, adjudicates)
) STRICT;

-- Scoring 1 is frozen with the run. All others are post hoc.
CREATE TABLE scoring (
  id             INTEGER PRIMARY KEY,
  name           TEXT NOT NULL UNIQUE,
  hash           TEXT NOT NULL UNIQUE,  -- of the verifier, its files, the labels and the scorer's version
  verifier_hash  TEXT NOT NULL,
  labels_hash    TEXT NOT NULL,
  scorer_version INTEGER NOT NULL,
  created_at     TEXT NOT NULL,
  verifier       TEXT NOT NULL,         -- JSON
    basis          TEXT NOT NULL          -- JSON: the judge and the reviews that it has heard
) STRICT;

-- Those of scoring 1 are the suite's.
CREATE TABLE file (
  scoring INTEGER NOT NULL REFERENCES scoring,
  path    TEXT NOT NULL,
  sha256  TEXT NOT NULL REFERENCES blob,
  PRIMARY KEY (scoring, path)
) STRICT;

CREATE TABLE label (
  scoring  INTEGER NOT NULL REFERENCES scoring,
  task     INTEGER NOT NULL REFERENCES task,
  layers   INTEGER NOT NULL,  -- those that apply: 1 structure, 2 semantics, 4 decision, 8 protocol
  decision TEXT,
  expect   TEXT,              -- JSON
  PRIMARY KEY (scoring, task)
) STRICT, WITHOUT ROWID;

-- Written in one transaction with the trial's status.
CREATE TABLE score (
  scoring         INTEGER NOT NULL REFERENCES scoring,
  trial           INTEGER NOT NULL REFERENCES trial,
  structure       TEXT NOT NULL,
  semantics       TEXT NOT NULL,
  decision        TEXT NOT NULL,
  protocol        TEXT NOT NULL,
  success         INTEGER NOT NULL,
  success_repaired INTEGER,       -- NULL under a condition without repairs
  stated_decision TEXT,
  confidence      REAL,
    judged          TEXT,           -- the judge's own verdict; NULL where no judge was heard
  findings        TEXT NOT NULL,  -- JSON
  fields          TEXT NOT NULL,  -- JSON: [right, judged] by pointer
  output          TEXT,           -- the JSON in the reply; '' where that is its whole text; NULL where there is none
  PRIMARY KEY (scoring, trial)
) STRICT, WITHOUT ROWID;

-- Views ------------------------------------------------------------------------------------------

-- Cells whose preflight is over and brought no usable reply: none that ran to its end and holds anything.
CREATE VIEW left_out_cells AS
SELECT trial.cell, cell.model, cell.condition,
       min(coalesce(trial.error_message, 'a reply that was ' || CASE WHEN final.stop IN ('truncated', 'refusal', 'filtered')
                                                                     THEN 'stopped as ' || final.stop ELSE 'empty' END)) AS evidence
FROM trial
JOIN cell ON cell.id = trial.cell
LEFT JOIN call AS final ON final.id = trial.final_call
WHERE trial.preflight
GROUP BY trial.cell
HAVING total(trial.status = 'pending') = 0
   AND total(final.stop NOT IN ('truncated', 'refusal', 'filtered')
             AND (trim(final.text, char(9, 10, 13, 32)) != '' OR final.tool_calls IS NOT NULL)) = 0;

-- The trials that rates are made of. Like the tables, this may change between versions.
CREATE VIEW measured_trial AS
SELECT * FROM trial WHERE NOT preflight AND cell NOT IN (SELECT cell FROM left_out_cells)
  AND (position - 1) % (SELECT shards FROM run) = (SELECT shard - 1 FROM run);

CREATE VIEW schemas AS
SELECT hash, text FROM schema;

CREATE VIEW calls AS
SELECT trial.id AS trial, cell.model, cell.condition, call.purpose, call.turn, call.attempt, call.state,
       call.http_status, coalesce(cell.requested_model, judge.requested_model) AS requested_model,
       call.returned_model, call.upstream, call.fingerprint, call.request_id,
       CAST(substr(base.bytes, 1, call.request_head) AS TEXT) || call.request_middle
         || CAST(substr(base.bytes, length(base.bytes) - call.request_tail + 1, call.request_tail) AS TEXT) AS request,
       CAST(call.response AS TEXT) AS response,
       call.error, call.stop, call.input_tokens, call.output_tokens, call.cache_read_tokens, call.cache_write_tokens,
       call.reasoning_tokens, call.cost_usd, call.allowance_usd, call.started_at, call.latency_ms,
       CASE WHEN call.reused THEN trial.reused_from END AS reused_from,
       (SELECT provider_id FROM batch WHERE token = call.batch) AS batch,
       call.id AS number, trial.position
FROM call
LEFT JOIN trial ON trial.position = call.trial
LEFT JOIN cell ON cell.id = trial.cell
LEFT JOIN judge ON judge.hash = call.judge
JOIN base ON base.id = call.request_base;

-- One row for each trial under each scoring.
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
       coalesce(score.findings, '[]') AS findings, trial.position
FROM scoring
JOIN measured_trial AS trial
JOIN cell ON cell.id = trial.cell
JOIN task ON task.id = trial.task
JOIN label ON label.scoring = scoring.id AND label.task = task.id
LEFT JOIN score ON score.scoring = scoring.id AND score.trial = trial.position;

-- One row for each trial, under the frozen scoring.
CREATE VIEW trials AS
SELECT trial.id, scores.model, scores.condition, scores.family, scores.task, scores."group", trial.repeat, trial.status,
       final.stop, cell.requested_model, final.returned_model, final.upstream, final.text,
       (SELECT sum(input_tokens) FROM call WHERE call.trial = trial.position) AS input_tokens,
       (SELECT sum(output_tokens) FROM call WHERE call.trial = trial.position) AS output_tokens,
       -- SQL adds in floating point, so this is right to 12 places; `export` is exact.
       (SELECT CASE WHEN count(*) > 0 AND count(cost_usd) = count(*)
                    THEN rtrim(rtrim(printf('%.12f', sum(cost_usd)), '0'), '.') END
        FROM call WHERE call.trial = trial.position) AS cost_usd,
       (SELECT sum(latency_ms) FROM call WHERE call.trial = trial.position) AS latency_ms,
       (SELECT count(*) FROM call WHERE call.trial = trial.position) AS calls,
       scores.output, setup.schema_hash, scores.stated_decision,
       (SELECT count(*) FROM tool_call WHERE tool_call.trial = trial.position AND executed) AS executions,
       scores.structure, scores.semantics, scores.decision, scores.protocol, scores.success, scores.findings,
       scores.success_repaired, cell.output_mode, adaptation.sent_hash AS adapted_schema_hash,
       task.input, scores.expect, scores.expected_decision, task.tags, trial.reused_from, trial.position
FROM scores
JOIN trial ON trial.position = scores.position
JOIN cell ON cell.id = trial.cell
JOIN task ON task.id = trial.task
JOIN prompt ON prompt.task = trial.task AND prompt.condition = cell.condition
JOIN setup ON setup.id = prompt.setup
LEFT JOIN adaptation ON adaptation.cell = cell.id AND adaptation.schema_hash = setup.schema_hash
LEFT JOIN call AS final ON final.id = trial.final_call
WHERE NOT scores.post_hoc;

CREATE VIEW findings AS
SELECT scores.scoring, scores.post_hoc, scores.trial, scores.model, scores.condition, scores.family, scores.task,
       scores."group", scores.repeat,
       json_extract(finding.value, '$.layer') AS layer, json_extract(finding.value, '$.cause') AS cause,
       json_extract(finding.value, '$.path') AS path, json_extract(finding.value, '$.rule') AS rule,
       json_extract(finding.value, '$.message') AS message, json_extract(finding.value, '$.tolerated') AS tolerated
FROM scores, json_each(scores.findings) AS finding;

CREATE VIEW tool_calls AS
SELECT trial.id AS trial, tool_call.ordinal, tool_call.turn, tool_call.name, tool_call.arguments, tool_call.delivery,
       tool_call.gate, tool_call.executed, tool_call.is_error, tool_call.result
FROM tool_call
JOIN trial ON trial.position = tool_call.trial;

CREATE VIEW reviews AS
SELECT trial.id AS trial, review.reviewer, review.kind, review.adjudicates,
       CASE WHEN review.passes THEN 'pass' ELSE 'fail' END AS verdict, review.note, review.imported_at
FROM review JOIN trial ON trial.position = review.trial;

CREATE VIEW files AS
SELECT scoring.name AS scoring, file.path, file.sha256, blob.bytes AS content
FROM file
JOIN scoring ON scoring.id = file.scoring
JOIN blob USING (sha256);
