SELECT commit_number AS number, git_commit, git_dirty, last_run_at,
       (SELECT count(*) FROM invocations JOIN runs ON invocations.id = invocation_id
        WHERE invocations.git_commit IS shown_commits.git_commit) AS runs,
       ifnull(new, 0) AS new, ifnull(lasting, 0) AS lasting, ifnull(fixed, 0) AS fixed
FROM shown_commits
LEFT JOIN (SELECT commit_number, sum(change = 'new') AS new, sum(change = 'lasting') AS lasting,
                  sum(change = 'fixed') AS fixed
           FROM changes GROUP BY commit_number) USING (commit_number)
ORDER BY commit_number;
