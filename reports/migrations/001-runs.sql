-- One row for each time the program was started. Row ids are local to a database; uid is the same
-- in every copy, so gathering the same results twice can add nothing.
CREATE TABLE invocations (
    id           INTEGER PRIMARY KEY,
    uid          TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(16)))),
    command      TEXT NOT NULL,
    command_line TEXT NOT NULL,
    version      TEXT NOT NULL,
    build        TEXT NOT NULL,
    git_commit   TEXT,
    git_dirty    INTEGER,
    shard_index  INTEGER NOT NULL,
    shard_count  INTEGER NOT NULL,
    started_at   TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    -- NULL while the program runs, and for good if it was killed.
    finished_at  TEXT,
    exit_status  INTEGER,
    digest       TEXT
) STRICT;

CREATE TABLE runs (
    id            INTEGER PRIMARY KEY,
    invocation_id INTEGER NOT NULL REFERENCES invocations ON DELETE CASCADE,
    file          TEXT NOT NULL,
    scenario      TEXT NOT NULL,
    seed          INTEGER NOT NULL,
    game          TEXT,
    outcome       TEXT NOT NULL,
    error         TEXT,
    digest        TEXT NOT NULL,
    wall_time_us  INTEGER NOT NULL,
    reproduce     TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_invocation ON runs (invocation_id, file, scenario, seed);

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
    tick       INTEGER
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

CREATE VIEW latest_runs AS
SELECT * FROM runs WHERE invocation_id = (SELECT id FROM invocations ORDER BY started_at DESC, id DESC);

CREATE VIEW finding_history AS
SELECT stable_id, scenario, kind, min(message) AS message, count(DISTINCT run_id) AS runs,
       min(started_at) AS first_seen, max(started_at) AS last_seen
FROM findings
JOIN runs ON runs.id = run_id
JOIN invocations ON invocations.id = invocation_id
GROUP BY stable_id;
