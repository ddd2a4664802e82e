INSERT INTO figures (run_id, name, value) VALUES (?, ?, ?);
