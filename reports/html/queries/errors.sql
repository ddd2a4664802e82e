SELECT error AS message, count(*) AS runs, min(runs.id) AS run_id, runs.scenario, reproduce
FROM shown JOIN runs USING (id)
WHERE shown.outcome = 'error'
GROUP BY error
ORDER BY count(*) DESC, error;
