UPDATE findings
SET known = note_of(stable_id, cause) IS NOT NULL,
    known_note = nullif(note_of(stable_id, cause), '')
WHERE run_id IN gathered;

UPDATE runs
SET outcome = iif((SELECT min(known) FROM findings WHERE run_id = runs.id), 'known', 'failed')
WHERE id IN gathered AND outcome IN ('known', 'failed');
