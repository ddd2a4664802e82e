UPDATE invocations
SET finished_at = strftime('%Y-%m-%dT%H:%M:%fZ'), exit_status = ?, digest = printf('%016x', ?)
WHERE id = ?;
