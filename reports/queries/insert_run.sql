INSERT INTO runs (invocation_id, file, scenario, seed, game, outcome, error, digest, wall_time_us,
                  reproduce, target, toolchain, note, trace, number)
VALUES (?1, ?, ?, ?, ?, ?, ?, printf('%016x', ?), ?, ?, ?, ?, ?, ?,
        (SELECT ifnull(max(number), 0) + 1 FROM runs WHERE invocation_id = ?1));
