SELECT count(*), sum(outcome = 'failed'), sum(outcome = 'error'), sum(wall_time_us),
       sum(outcome = 'known'), sum(outcome = 'skipped')
FROM runs
WHERE id IN (SELECT id FROM runs WHERE invocation_id = ?1
             UNION ALL SELECT run_id FROM gathered WHERE ?1 = 0);
