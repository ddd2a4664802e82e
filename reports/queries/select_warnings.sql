SELECT message FROM warnings WHERE run_id = ? ORDER BY id;
