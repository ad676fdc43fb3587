CREATE TABLE executions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    -- The served workflow that runs it, as `name@fingerprint`.
    root TEXT NOT NULL,
    status TEXT NOT NULL,
    -- The top-level state in which it last waited.
    state TEXT,
    started INTEGER NOT NULL,
    stopped INTEGER,
    -- When it next needs running. -1 while a process has it in memory, and -2 if that could not
    -- load it.
    wake INTEGER,
    redrives INTEGER NOT NULL DEFAULT 0,
    -- The execution that waits for it, and that one's id for it.
    parent INTEGER,
    parent_effect TEXT,
    ending TEXT,
    launch TEXT NOT NULL
) STRICT;
CREATE INDEX executions_by_wake ON executions (root, wake) WHERE wake IS NOT NULL;
CREATE INDEX executions_by_stop ON executions (stopped) WHERE stopped IS NOT NULL;

-- Entry 0 is the record of the current run, with no time until that begins. Completions follow.
CREATE TABLE journal (
    execution INTEGER NOT NULL,
    number INTEGER NOT NULL,
    time INTEGER,
    entry TEXT NOT NULL,
    PRIMARY KEY (execution, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
    execution INTEGER NOT NULL,
    id INTEGER NOT NULL,
    event TEXT NOT NULL,
    PRIMARY KEY (execution, id)
) STRICT, WITHOUT ROWID;

-- Completions that one process has accepted for an execution that another runs.
CREATE TABLE inbox (
    number INTEGER PRIMARY KEY,
    execution INTEGER NOT NULL,
    time INTEGER NOT NULL,
    entry TEXT NOT NULL
) STRICT;
