SELECT message, count(*) AS runs, min(scenario) AS scenario
FROM warnings JOIN shown ON shown.id = run_id
GROUP BY message
ORDER BY count(*) DESC, message;
