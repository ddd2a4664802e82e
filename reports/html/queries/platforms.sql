-- The worst run of a game on a target represents the others.
SELECT game, target, toolchain, outcome, ifnull(error, note) AS note, cell.runs, alike,
       stable_id AS fault, field, tick
FROM (SELECT id AS worst_id, max(severity), count(*) AS runs,
             count(*) FILTER (WHERE outcome = 'passed') AS alike
      FROM shown
      WHERE target IS NOT NULL
      GROUP BY game, target) AS cell
JOIN runs ON runs.id = worst_id
LEFT JOIN findings ON findings.id = (SELECT min(id) FROM findings WHERE run_id = worst_id)
ORDER BY game, runs.id;
