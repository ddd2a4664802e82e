SELECT CAST(min(seed) AS TEXT) AS first, CAST(max(seed) AS TEXT) AS last
FROM seed_columns
GROUP BY place
ORDER BY place;
