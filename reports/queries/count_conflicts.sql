SELECT count(*)
FROM (SELECT 1
      FROM gathered
      JOIN runs ON runs.id = run_id
      JOIN invocations ON invocations.id = invocation_id
      GROUP BY command, variant, file, scenario, seed, game, target
      HAVING min(invocation_id) < max(invocation_id));
