INSERT INTO runs (invocation_id, file, scenario, seed, game, outcome, error, digest, wall_time_us,
                  reproduce)
VALUES (?, ?, ?, ?, ?, ?, ?, printf('%016x', ?), ?, ?);
