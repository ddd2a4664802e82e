-- The runs that a merge judges.
CREATE TEMP TABLE gathered (run_id INTEGER PRIMARY KEY);
