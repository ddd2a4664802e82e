SELECT stable_id, kind, check_name, machine, field, system, cause, message, detail, trace, file,
       output, known_note, line, tick, known
FROM findings
WHERE run_id = ?
ORDER BY id;
