SELECT count(*), sum(outcome = 'failed'), sum(outcome = 'error'), sum(wall_time_us)
FROM runs
WHERE invocation_id = ?;
