-- New findings come first. Every cause's first finding is listed before any cause's second.
WITH seeds AS (
    SELECT stable_id, json_group_array(CAST(seed AS TEXT)) AS seeds
    FROM (SELECT stable_id, seed, row_number() OVER (PARTITION BY stable_id ORDER BY seed) AS place
          FROM (SELECT DISTINCT stable_id, seed FROM findings JOIN shown ON shown.id = run_id))
    WHERE place <= 9
    GROUP BY stable_id)
SELECT faults.stable_id AS id, heading, faults.runs, faults.known, known_note, scenario,
       CAST(seed AS TEXT) AS seed, seeds AS "seeds[]", game, target, reproduce, kind, check_name,
       machine, field, system, message, detail, findings.trace, findings.file, line, tick,
       substr(output, -2000) AS output, length(output) > 2000 AS output_cut,
       shrunk.path AS shrunk_path, shrunk.text AS shrunk_text, shrunk.actions AS shrunk_actions,
       change
FROM faults
JOIN findings ON findings.id = finding_id
JOIN runs ON runs.id = run_id
JOIN seeds ON seeds.stable_id = faults.stable_id
LEFT JOIN shrunk_scenarios AS shrunk ON shrunk.id = (
    SELECT id FROM shrunk_scenarios WHERE stable_id = faults.stable_id
    ORDER BY created_at DESC, id DESC LIMIT 1)
ORDER BY faults.known, change IS NOT 'new',
         row_number() OVER (PARTITION BY heading, faults.known, change
                            ORDER BY faults.runs DESC, scenario, faults.stable_id),
         faults.runs DESC, heading;
