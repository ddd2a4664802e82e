-- What a merge reports on: the current runs of its sources, and their invocations.
CREATE TEMP TABLE gathered (run_id INTEGER PRIMARY KEY);
CREATE TEMP TABLE gathered_invocations (invocation_id INTEGER PRIMARY KEY);

-- For each run of the source that is being merged, its id here.
CREATE TEMP TABLE moved_runs (source_id INTEGER PRIMARY KEY, id INTEGER, is_new INTEGER);

-- Whether each invocation made all its runs, with no error but those that its runs show. One that
-- was refused has no batch, and is listed only until its command is given again.
CREATE TEMP VIEW attempts AS
SELECT *,
       (SELECT count(*) >= ifnull(attempt.runs_planned, 0) AND
               ifnull(attempt.exit_status < 2 OR attempt.exit_status = 2 AND max(outcome = 'error'), 0)
        FROM runs WHERE invocation_id = attempt.id) AS complete
FROM main.invocations AS attempt
WHERE batch != '' OR NOT EXISTS (
    SELECT 1 FROM main.invocations AS later
    WHERE later.command = attempt.command AND later.shard_index = attempt.shard_index
      AND (later.started_at, later.id) > (attempt.started_at, attempt.id));
