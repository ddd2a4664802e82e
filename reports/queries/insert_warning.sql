INSERT INTO warnings (run_id, message) VALUES (?, ?);
