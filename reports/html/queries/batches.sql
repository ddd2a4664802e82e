SELECT command_line, shard_count, complete_shards, started_at
FROM jobs
ORDER BY complete_shards = shard_count, started_at DESC;
