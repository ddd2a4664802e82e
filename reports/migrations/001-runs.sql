-- One row for each time the program was started. Row ids are local to a database; uid is the same
-- in every copy, so gathering the same results twice can add nothing.
CREATE TABLE invocations (
    id           INTEGER PRIMARY KEY,
    uid          TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(16)))),
    command      TEXT NOT NULL,
    command_line TEXT NOT NULL,
    -- The options that change what a run does, such as "--set speed=2".
    variant      TEXT NOT NULL,
    -- A hash of all that was selected, which the shards of one job have in common.
    batch        TEXT NOT NULL,
    version      TEXT NOT NULL,
    build        TEXT NOT NULL,
    git_commit   TEXT,
    git_dirty    INTEGER,
    shard_index  INTEGER NOT NULL,
    shard_count  INTEGER NOT NULL,
    runs_planned INTEGER,
    started_at   TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    -- NULL while the program runs, and for good if it was killed.
    finished_at  TEXT,
    exit_status  INTEGER,
    digest       TEXT
) STRICT;

CREATE TABLE runs (
    id            INTEGER PRIMARY KEY,
    invocation_id INTEGER NOT NULL REFERENCES invocations ON DELETE CASCADE,
    -- From 1, in the order of storing. With the invocation's uid, it names a run in every copy.
    number        INTEGER NOT NULL,
    file          TEXT NOT NULL,
    scenario      TEXT NOT NULL,
    seed          INTEGER NOT NULL,
    game          TEXT,
    target        TEXT,
    toolchain     TEXT,
    outcome       TEXT NOT NULL,
    error         TEXT,
    note          TEXT,
    digest        TEXT NOT NULL,
    wall_time_us  INTEGER NOT NULL,
    reproduce     TEXT NOT NULL,
    trace         TEXT,
    UNIQUE (invocation_id, number)
) STRICT;

CREATE TABLE findings (
    id         INTEGER PRIMARY KEY,
    run_id     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    -- The same for one fault on any seed, commit or computer.
    stable_id  TEXT NOT NULL,
    kind       TEXT NOT NULL,
    check_name TEXT,
    machine    TEXT,
    field      TEXT,
    system     TEXT,
    cause      TEXT,
    message    TEXT NOT NULL,
    detail     TEXT,
    trace      TEXT,
    file       TEXT,
    output     TEXT,
    line       INTEGER,
    tick       INTEGER,
    -- Whether the file of known findings lists it, and what that says of it.
    known      INTEGER NOT NULL,
    known_note TEXT
) STRICT;
CREATE INDEX findings_by_run ON findings (run_id);

CREATE TABLE warnings (
    id      INTEGER PRIMARY KEY,
    run_id  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    message TEXT NOT NULL
) STRICT;
CREATE INDEX warnings_by_run ON warnings (run_id);

-- Figures are rows, not columns, so that a new one needs no migration.
CREATE TABLE figures (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name   TEXT NOT NULL,
    value  INTEGER NOT NULL,
    PRIMARY KEY (run_id, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE reached (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name   TEXT NOT NULL,
    count  INTEGER NOT NULL,
    PRIMARY KEY (run_id, name)
) STRICT, WITHOUT ROWID;

-- A scenario belongs to a fault and not to one run, so it outlasts the runs that showed the fault.
CREATE TABLE shrunk_scenarios (
    id               INTEGER PRIMARY KEY,
    stable_id        TEXT NOT NULL,
    trace            TEXT,
    path             TEXT NOT NULL,
    text             TEXT NOT NULL,
    actions          INTEGER NOT NULL,
    original_actions INTEGER NOT NULL,
    ticks            INTEGER NOT NULL,
    created_at       TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    UNIQUE (stable_id, text)
) STRICT;

-- Numbered from 1 by when each was last tested. Runs made outside a repository count as one commit.
CREATE VIEW commits AS
SELECT row_number() OVER (ORDER BY max(started_at), max(id)) AS commit_number, git_commit,
       max(git_dirty) AS git_dirty, min(started_at) AS first_run_at, max(started_at) AS last_run_at
FROM invocations
GROUP BY git_commit;

CREATE VIEW current_invocations AS
SELECT * FROM invocations
WHERE git_commit IS (SELECT git_commit FROM invocations ORDER BY started_at DESC, id DESC LIMIT 1);

CREATE VIEW latest_runs AS
SELECT * FROM runs
WHERE invocation_id = (SELECT id FROM invocations ORDER BY started_at DESC, id DESC LIMIT 1);

-- A run stands until the same one is made again at the same commit.
CREATE VIEW commit_runs AS
SELECT commit_number, git_commit, runs.*
FROM (SELECT runs.id AS run_id, commit_number, commits.git_commit,
             rank() OVER (PARTITION BY commit_number,
                                       command, variant, file, scenario, seed, game, target
                          ORDER BY started_at DESC, invocation_id DESC) AS age
      FROM runs
      JOIN invocations ON invocations.id = invocation_id
      JOIN commits ON commits.git_commit IS invocations.git_commit)
JOIN runs ON runs.id = run_id
WHERE age = 1;

-- The last commit of commit_runs, at a cost that doesn't grow with the history.
CREATE VIEW current_runs AS
SELECT runs.*
FROM (SELECT runs.id AS run_id,
             rank() OVER (PARTITION BY command, variant, file, scenario, seed, game, target
                          ORDER BY started_at DESC, invocation_id DESC) AS age
      FROM current_invocations
      CROSS JOIN runs ON current_invocations.id = invocation_id)
JOIN runs ON runs.id = run_id
WHERE age = 1;

CREATE VIEW current_findings AS
SELECT findings.*, scenario, seed, game, target, reproduce,
       (SELECT id FROM shrunk_scenarios AS shrunk WHERE shrunk.stable_id = findings.stable_id
        ORDER BY created_at DESC, id DESC LIMIT 1) AS shrunk_scenario_id
FROM current_runs
JOIN findings ON run_id = current_runs.id;

-- One row for each job, whole or sharded, with its shards that made all their runs.
CREATE VIEW current_batches AS
SELECT batch, command, command_line, shard_count, max(started_at) AS started_at,
       count(DISTINCT iif(complete, shard_index, NULL)) AS complete_shards
FROM (SELECT *,
             first_value(shard_count) OVER (PARTITION BY batch ORDER BY started_at DESC, id DESC)
                 AS latest_count,
             exit_status < 128 AND ifnull(runs_planned, 0) <=
                 (SELECT count(*) FROM runs WHERE invocation_id = current_invocations.id) AS complete
      FROM current_invocations)
WHERE shard_count = latest_count
GROUP BY batch;

CREATE VIEW matrix_results AS
SELECT id AS run_id, game, scenario, seed, target, toolchain,
       iif(outcome IN ('failed', 'known'), 'differs', outcome) AS status,
       ifnull(error, note) AS note
FROM current_runs
WHERE target IS NOT NULL;

-- A commit has a row for a fault if it showed it, or if a run that once showed it went well there.
-- A commit that ran other seeds or scenarios says nothing of the fault.
CREATE VIEW finding_changes AS
WITH standing AS MATERIALIZED (
    SELECT id, commit_number, git_commit, scenario, seed, target, outcome FROM commit_runs),
witnesses AS (
    SELECT DISTINCT stable_id, scenario, seed, target FROM findings JOIN runs ON runs.id = run_id),
sightings AS (
    SELECT stable_id, commit_number, git_commit, id AS run_id
    FROM standing JOIN (SELECT stable_id, run_id FROM findings) ON run_id = id
    UNION ALL
    SELECT stable_id, commit_number, git_commit, NULL
    FROM standing JOIN witnesses USING (scenario, seed)
    WHERE standing.target IS witnesses.target AND outcome IN ('passed', 'known')),
counted AS (
    SELECT stable_id, commit_number, git_commit, count(DISTINCT run_id) AS runs,
           lag(count(run_id), 1, 0) OVER (PARTITION BY stable_id ORDER BY commit_number) AS earlier
    FROM sightings
    GROUP BY stable_id, commit_number)
SELECT stable_id, commit_number, git_commit, runs,
       CASE WHEN runs AND earlier THEN 'lasting' WHEN runs THEN 'new'
            WHEN earlier THEN 'fixed' ELSE 'absent' END AS change
FROM counted;

CREATE VIEW finding_history AS
WITH seen AS (
    SELECT stable_id, scenario, kind, min(message) AS message, count(DISTINCT run_id) AS runs,
           min(started_at) AS first_seen, max(started_at) AS last_seen,
           nullif(substr(min(started_at || ifnull(git_commit, '')), 25), '') AS first_commit,
           nullif(substr(max(started_at || ifnull(git_commit, '')), 25), '') AS last_commit
    FROM findings
    JOIN runs ON runs.id = run_id
    JOIN invocations ON invocations.id = invocation_id
    GROUP BY stable_id),
last_word AS (
    SELECT stable_id, max(commit_number) AS commit_number, change
    FROM finding_changes
    GROUP BY stable_id)
SELECT seen.*,
       CASE WHEN change IN ('fixed', 'absent') THEN 'fixed'
            WHEN commit_number = (SELECT count(*) FROM commits) THEN change
            ELSE 'untested' END AS state
FROM seen
LEFT JOIN last_word USING (stable_id);
