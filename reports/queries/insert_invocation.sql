INSERT INTO invocations (command, command_line, version, build, git_commit, git_dirty,
                         shard_index, shard_count, variant, batch, runs_planned)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, iif(?, '', printf('%016x', ?)), ?);
