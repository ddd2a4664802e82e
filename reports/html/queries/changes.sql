-- Each finding of the commits that are shown, with its status at each. The most recently changed
-- come first.
SELECT story.stable_id AS id, scenario, kind, field, message, steps AS "steps[]"
FROM (SELECT stable_id, json_group_array(json_array(commit_number, change, changes.runs)) AS steps,
             max(commit_number) FILTER (WHERE change <> 'absent') AS last_news,
             max(commit_number) FILTER (WHERE change IN ('new', 'fixed')) AS last_turn
      FROM changes JOIN shown_commits USING (commit_number)
      GROUP BY stable_id) AS story
JOIN (SELECT stable_id, max(id) AS finding_id FROM findings GROUP BY stable_id) USING (stable_id)
JOIN findings ON findings.id = finding_id
JOIN runs ON runs.id = run_id
WHERE last_news IS NOT NULL
ORDER BY last_news DESC, last_turn DESC, scenario, story.stable_id;
