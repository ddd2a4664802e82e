-- Each shard that is there is followed by a gap if the next one isn't its neighbour, and an
-- imagined shard 0 finds the gap at the start. For a job whose number of shards changed, the newest
-- number counts.
-- A shard counts by its newest attempt, since the game may have changed since an older one.
WITH ranked AS (
    SELECT *,
           first_value(shard_count) OVER (PARTITION BY git_commit, batch
                                          ORDER BY started_at DESC, uid) AS latest_count,
           row_number() OVER (PARTITION BY git_commit, batch, shard_count, shard_index
                              ORDER BY started_at DESC, uid) AS age
    FROM attempts
    WHERE id IN gathered_invocations),
present AS (
    SELECT git_commit, batch, shard_count, shard_index, command_line, complete
    FROM ranked
    WHERE shard_count = latest_count AND age = 1),
spaced AS (
    SELECT *, lead(shard_index, 1, shard_count + 1) OVER (PARTITION BY git_commit, batch
                                                          ORDER BY shard_index) AS next_index
    FROM (SELECT * FROM present
          UNION ALL
          SELECT git_commit, batch, shard_count, 0, min(command_line), 1
          FROM present
          GROUP BY git_commit, batch))
SELECT command_line, git_commit, shard_index + 1, next_index - 1, shard_count, 0, batch
FROM spaced
WHERE next_index > shard_index + 1 AND batch != ''
UNION ALL
SELECT command_line, git_commit, shard_index, shard_index, shard_count, 1, batch
FROM present
WHERE NOT complete
ORDER BY 2, 7, 3;
