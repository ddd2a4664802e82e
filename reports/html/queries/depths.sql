-- Runs by their deepest rollback, in at most 40 bins of equal width.
SELECT depth / width * width AS low, width, count(*) AS runs, max(depth) AS most, scenario,
       CAST(seed AS TEXT) AS seed
FROM measures JOIN shown USING (id), (SELECT max(depth) / 40 + 1 AS width FROM measures)
WHERE depth >= 0
GROUP BY 1
ORDER BY 1;
