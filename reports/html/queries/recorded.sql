-- Every scenario's first seed is listed before any scenario's second.
SELECT id, runs.scenario, CAST(runs.seed AS TEXT) AS seed, runs.game, trace, reproduce
FROM shown JOIN runs USING (id)
WHERE has_trace AND shown.outcome = 'passed' AND shown.target IS NULL
ORDER BY row_number() OVER (PARTITION BY runs.scenario ORDER BY runs.seed), runs.scenario;
