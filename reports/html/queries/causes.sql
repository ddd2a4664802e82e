SELECT heading, count(*) AS faults, sum(runs) AS runs
FROM faults
GROUP BY heading
ORDER BY min(known), min(known OR change IS NOT 'new'), sum(runs) DESC, heading;
