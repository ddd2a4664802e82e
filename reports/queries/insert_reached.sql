INSERT INTO reached (run_id, name, count) VALUES (?, ?, ?)
ON CONFLICT DO UPDATE SET count = count + excluded.count;
