REPLACE INTO shrunk_scenarios (stable_id, trace, path, text, actions, original_actions, ticks)
VALUES (?, ?, ?, ?, ?, ?, ?);
