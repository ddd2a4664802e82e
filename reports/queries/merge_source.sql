-- An invocation that was still running at an earlier merge has since ended and made more runs.
INSERT INTO main.invocations (uid, command, command_line, variant, batch, version, build,
                              git_commit, git_dirty, shard_index, shard_count, runs_planned,
                              started_at, finished_at, exit_status, digest)
SELECT uid, command, command_line, variant, batch, version, build, git_commit, git_dirty,
       shard_index, shard_count, runs_planned, started_at, finished_at, exit_status, digest
FROM source.invocations
ORDER BY id
ON CONFLICT (uid) DO UPDATE
SET finished_at = excluded.finished_at, exit_status = excluded.exit_status, digest = excluded.digest
WHERE finished_at IS NULL;

DELETE FROM moved_runs;
INSERT INTO moved_runs
SELECT theirs.id, ifnull(ours.id, theirs.id + (SELECT ifnull(max(id), 0) FROM main.runs)),
       ours.id IS NULL
FROM source.runs AS theirs
JOIN source.invocations AS there ON there.id = theirs.invocation_id
JOIN main.invocations AS here USING (uid)
LEFT JOIN main.runs AS ours ON ours.invocation_id = here.id AND ours.number = theirs.number;

INSERT INTO main.runs (id, invocation_id, number, file, scenario, seed, game, target, toolchain,
                       outcome, error, note, digest, wall_time_us, reproduce, trace)
SELECT moved_runs.id, here.id, number, file, scenario, seed, game, target, toolchain, outcome,
       error, note, theirs.digest, wall_time_us, moved_replay(reproduce, trace), moved(trace)
FROM moved_runs
JOIN source.runs AS theirs ON theirs.id = source_id
JOIN source.invocations AS there ON there.id = theirs.invocation_id
JOIN main.invocations AS here USING (uid)
WHERE is_new;

INSERT INTO main.findings (run_id, stable_id, kind, check_name, machine, field, system, cause,
                           message, detail, trace, file, output, line, tick, known, known_note)
SELECT moved_runs.id, stable_id, kind, check_name, machine, field, system, cause, message, detail,
       moved(trace), file, output, line, tick, known, known_note
FROM source.findings AS theirs JOIN moved_runs ON source_id = run_id
WHERE is_new
ORDER BY theirs.id;

INSERT INTO main.warnings (run_id, message)
SELECT moved_runs.id, message
FROM source.warnings AS theirs JOIN moved_runs ON source_id = run_id
WHERE is_new
ORDER BY theirs.id;

INSERT INTO main.figures (run_id, name, value)
SELECT id, name, value FROM source.figures JOIN moved_runs ON source_id = run_id WHERE is_new;

INSERT INTO main.reached (run_id, name, count)
SELECT id, name, count FROM source.reached JOIN moved_runs ON source_id = run_id WHERE is_new;

INSERT OR IGNORE INTO main.shrunk_scenarios (stable_id, trace, path, text, actions,
                                             original_actions, ticks, created_at)
SELECT stable_id, moved(trace), moved(path), text, actions, original_actions, ticks, created_at
FROM source.shrunk_scenarios
ORDER BY id;

INSERT OR IGNORE INTO gathered
SELECT moved_runs.id FROM source.current_runs JOIN moved_runs ON source_id = current_runs.id;

INSERT OR IGNORE INTO gathered_invocations
SELECT here.id FROM source.current_invocations JOIN main.invocations AS here USING (uid);
