-- Runs by the bytes that a machine sent in a second, in at most 40 bins of equal width.
SELECT bytes_per_s / width * width AS low, width, count(*) AS runs, max(bytes_per_s) AS most,
       scenario, CAST(seed AS TEXT) AS seed
FROM measures JOIN shown USING (id),
     (SELECT (max(bytes_per_s) / 4000 + 1) * 100 AS width FROM measures)
WHERE bytes_per_s >= 0
GROUP BY 1
ORDER BY 1;
