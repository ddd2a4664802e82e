-- Works out once what several queries need. The transaction shows all of them the same results
-- while other programs add more, and rolling it back drops these tables.
BEGIN;

CREATE TEMP TABLE shown (
    id INTEGER PRIMARY KEY, scenario, seed, game, target, outcome, severity, has_trace);
INSERT INTO shown
SELECT id, scenario, seed, game, target, outcome,
       CASE outcome WHEN 'passed' THEN 1 WHEN 'skipped' THEN 2 WHEN 'known' THEN 3
                    WHEN 'error' THEN 4 ELSE 5 END,
       trace IS NOT NULL
FROM current_runs ORDER BY id;

-- As current_batches, but each shard counts by its newest attempt: the runs of an older one may be
-- of another build.
CREATE TEMP TABLE jobs AS
SELECT command_line, shard_count, sum(complete) AS complete_shards, max(started_at) AS started_at
FROM (SELECT *,
             first_value(shard_count) OVER (PARTITION BY batch ORDER BY started_at DESC, id DESC)
                 AS latest_count,
             row_number() OVER (PARTITION BY batch, shard_count, shard_index
                                ORDER BY started_at DESC, id DESC) AS age
      FROM attempts WHERE id IN (SELECT id FROM current_invocations))
WHERE shard_count = latest_count AND age = 1
GROUP BY batch;

CREATE TEMP TABLE changes AS SELECT * FROM finding_changes;
CREATE INDEX temp.changes_by_fault ON changes (stable_id, commit_number);

-- One run represents each finding: one that isn't known, that has a trace, and that failed soonest.
CREATE TEMP TABLE faults AS
SELECT stable_id, finding_id, runs, known, heading,
       (SELECT change FROM changes WHERE changes.stable_id = chosen.stable_id
        ORDER BY commit_number DESC LIMIT 1) AS change
FROM (SELECT stable_id, findings.id AS finding_id, known, ifnull(cause, kind) AS heading,
             row_number() OVER (PARTITION BY stable_id
                                ORDER BY known, trace IS NULL, tick, seed, findings.id) AS place
      FROM findings JOIN shown ON shown.id = run_id) AS chosen
JOIN (SELECT stable_id, count(DISTINCT run_id) AS runs
      FROM findings JOIN shown ON shown.id = run_id GROUP BY stable_id) USING (stable_id)
WHERE place = 1;

CREATE TEMP TABLE shown_commits AS SELECT * FROM commits ORDER BY commit_number DESC LIMIT 30;

-- Neighbouring seeds share a column of the grid once there are too many.
CREATE TEMP TABLE seed_columns (seed INTEGER PRIMARY KEY, place);
INSERT INTO seed_columns
SELECT seed, ntile(50) OVER (ORDER BY seed) - 1
FROM (SELECT DISTINCT seed FROM shown WHERE target IS NULL);

CREATE TEMP TABLE measures (id INTEGER PRIMARY KEY, ticks, duration_us, depth, bytes_per_s);
INSERT INTO measures
SELECT id, ticks, duration_us, depth, CAST(bytes * 1e6 / duration_us / machines AS INTEGER)
FROM (SELECT id,
             (SELECT value FROM figures WHERE run_id = id AND name = 'ticks') AS ticks,
             (SELECT value FROM figures WHERE run_id = id AND name = 'duration_us') AS duration_us,
             (SELECT value FROM figures WHERE run_id = id AND name = 'rollback_depth_max') AS depth,
             (SELECT value FROM figures WHERE run_id = id AND name = 'bytes_sent') AS bytes,
             (SELECT value FROM figures WHERE run_id = id AND name = 'machines') AS machines
      FROM shown WHERE target IS NULL)
WHERE machines > 0;
