-- Adds 100,000 runs to a database: 500 scenarios on 200 seeds, with 5,000 faults, long texts full
-- of markup, and the trace that the database already names.
BEGIN;
CREATE TEMP TABLE model AS SELECT invocation_id, trace FROM runs LIMIT 1;
DELETE FROM runs;
DELETE FROM findings;
DELETE FROM figures;
DELETE FROM reached;
INSERT INTO runs (id, invocation_id, number, file, scenario, seed, game, outcome, digest,
                  wall_time_us, reproduce, trace)
SELECT value, invocation_id, value, 'many.lua', 'scenario <' || (value % 500) || '>',
       (value - 1) / 500, 'game ' || (value % 5), iif(value % 19, 'passed', 'failed'), '0', 1,
       'retick run many.lua --seed ' || value, trace
FROM generate_series(1, 100000), model;
INSERT INTO findings (run_id, stable_id, kind, cause, message, detail, output, trace, known)
SELECT id, printf('%016x', id / 19 % 5000), 'desync', iif(id % 2, 'clock', 'random'),
       'fault ' || id, printf('%.300c', '<'), printf('%.3000c', 'x'), trace, 0
FROM runs WHERE outcome = 'failed';
INSERT INTO warnings (run_id, message) SELECT id, 'warning ' || id FROM runs WHERE id % 10 = 0;
INSERT INTO figures
SELECT id, column1, column2 + id % column3
FROM runs, (VALUES ('bytes_sent', 1000, 90000), ('duration_us', 10000000, 1), ('machines', 3, 1),
                   ('rollback_depth_max', 0, 80), ('ticks', 600, 1));
INSERT INTO reached SELECT id, 'state ' || value, value FROM runs, generate_series(0, 2);
COMMIT;
