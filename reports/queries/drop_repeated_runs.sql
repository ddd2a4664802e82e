DELETE FROM gathered
WHERE run_id IN (
    SELECT run_id
    FROM (SELECT run_id,
                 rank() OVER (PARTITION BY command, variant, file, scenario, seed, game, target,
                                           runs.digest, outcome = 'error', outcome = 'skipped'
                              ORDER BY started_at DESC, uid) AS age
          FROM gathered
          JOIN runs ON runs.id = run_id
          JOIN invocations ON invocations.id = invocation_id)
    WHERE age > 1);
