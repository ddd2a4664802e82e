INSERT INTO findings (run_id, stable_id, kind, check_name, machine, field, system, cause, message,
                      detail, trace, file, output, line, tick, known, known_note)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);
