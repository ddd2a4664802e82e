SELECT id, file, scenario, seed, game, error, digest, wall_time_us, reproduce, target, toolchain,
       note, trace, outcome = 'skipped'
FROM runs
WHERE id IN (SELECT id FROM runs WHERE invocation_id = ?1
             UNION ALL SELECT run_id FROM gathered WHERE ?1 = 0)
ORDER BY file, scenario, seed, target, id;
