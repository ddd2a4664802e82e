-- What a merge judges: the current runs of its sources, and their invocations.
CREATE TEMP TABLE gathered (run_id INTEGER PRIMARY KEY);
CREATE TEMP TABLE gathered_invocations (invocation_id INTEGER PRIMARY KEY);

-- For each run of the source that is being merged, its id here.
CREATE TEMP TABLE moved_runs (source_id INTEGER PRIMARY KEY, id INTEGER, is_new INTEGER);
