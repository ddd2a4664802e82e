UPDATE invocations
SET runs_planned = (SELECT count(*) FROM runs WHERE invocation_id = invocations.id)
WHERE id = ?;
