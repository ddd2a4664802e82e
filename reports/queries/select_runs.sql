SELECT id, file, scenario, seed, game, error, digest, wall_time_us, reproduce
FROM runs
WHERE invocation_id = ?
ORDER BY file, scenario, seed;
