-- A cell is its column, its worst outcome, its runs, and how many of them didn't pass. Unless all
-- did, the seed and the finding of its worst run follow.
SELECT scenario, game, sum(runs) AS runs, sum(bad) AS bad,
       json_group_array(iif(bad, json_array(place, worst, runs, bad, CAST(seed AS TEXT),
                                            (SELECT stable_id FROM findings WHERE run_id = cell.id
                                             ORDER BY known, id LIMIT 1)),
                            json_array(place, worst, runs, bad))) AS "cells[]"
FROM (SELECT scenario, game, place, max(severity) AS worst, id, seed, count(*) AS runs,
             sum(severity > 1) AS bad
      FROM shown JOIN seed_columns USING (seed)
      WHERE target IS NULL
      GROUP BY scenario, game, place) AS cell
GROUP BY scenario, game
ORDER BY max(worst) DESC, game, scenario;
