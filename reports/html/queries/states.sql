SELECT game, name, total(count) AS times, sum(count > 0) AS runs, count(*) AS possible_runs
FROM shown CROSS JOIN reached ON run_id = id
GROUP BY game, name
ORDER BY game, sum(count > 0) DESC, name;
