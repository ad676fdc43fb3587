-- Format 2. A table that is made `IF NOT EXISTS` stays in place when format 1 is migrated.

CREATE TABLE definitions (
    key INTEGER PRIMARY KEY,
    workflow TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    first_seen INTEGER NOT NULL,
    -- The workflow that last served it, as `name@fingerprint`: itself, unless it is a bound child.
    root TEXT,
    -- What a client starts an execution with. Only a workflow's current definition has one.
    policy TEXT,
    -- The region and account in its ARNs, as `REGION:ACCOUNT`, unless they are the default.
    location TEXT,
    -- These two are NULL while the definition is known only from executions of format 1.
    dialect TEXT,
    text TEXT,
    UNIQUE (workflow, fingerprint)
) STRICT;

-- Format 1 called `ended` `stopped`, and `due` `wake`. Those names must not come back: their
-- absence is what keeps a process that knows only format 1 from writing.
CREATE TABLE executions (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    definition INTEGER NOT NULL,
    -- The served workflow that runs it, as `name@fingerprint`.
    root TEXT NOT NULL,
    status TEXT NOT NULL,
    -- The top-level state in which it last waited, or the state of the error that ended it.
    state TEXT,
    started INTEGER NOT NULL,
    ended INTEGER,
    redriven INTEGER,
    redrives INTEGER NOT NULL DEFAULT 0,
    -- When it next needs running. -1 while a process has it in memory, and -2 if that could not
    -- load it.
    due INTEGER,
    started_by INTEGER,
    -- The execution that waits for it, and that one's id for it.
    parent INTEGER,
    parent_effect TEXT,
    ending TEXT,
    launch TEXT NOT NULL
) STRICT;
CREATE INDEX executions_by_due ON executions (root, due) WHERE due IS NOT NULL;
CREATE INDEX executions_by_start ON executions (definition, status, started);
CREATE INDEX executions_by_change ON executions (definition, status, coalesce(ended, redriven))
WHERE coalesce(ended, redriven) IS NOT NULL;
-- Those in memory change their state all the time, and are few enough to need no index for it.
CREATE INDEX executions_by_state ON executions (definition, status, state, started)
WHERE state IS NOT NULL AND coalesce(due, 0) >= 0;
CREATE INDEX executions_by_starter ON executions (started_by, started) WHERE started_by IS NOT NULL;

-- Entry 0 is the record of the current run, with no time until that begins. Completions follow.
-- An empty entry stands for the execution's `launch`.
CREATE TABLE IF NOT EXISTS journal (
    execution INTEGER NOT NULL,
    number INTEGER NOT NULL,
    time INTEGER,
    entry TEXT NOT NULL,
    checksum INTEGER,
    -- The top-level state that it led to. While `due` is negative, this is newer than the execution's.
    state TEXT,
    PRIMARY KEY (execution, number)
) STRICT, WITHOUT ROWID;

-- A row has an event on each line, and the id of the last. Those before `first_kept` are dropped.
CREATE TABLE IF NOT EXISTS events (
    execution INTEGER NOT NULL,
    id INTEGER NOT NULL,
    event TEXT NOT NULL,
    first_kept INTEGER,
    PRIMARY KEY (execution, id)
) STRICT, WITHOUT ROWID;

-- Completions that one process has accepted for an execution that another runs.
CREATE TABLE IF NOT EXISTS inbox (
    number INTEGER PRIMARY KEY,
    execution INTEGER NOT NULL,
    time INTEGER NOT NULL,
    entry TEXT NOT NULL,
    checksum INTEGER
) STRICT;
CREATE INDEX IF NOT EXISTS inbox_by_execution ON inbox (execution);

-- Executions that wait for a child which another execution started.
CREATE TABLE IF NOT EXISTS other_parents (
    child INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    parent_effect TEXT NOT NULL,
    PRIMARY KEY (child, parent, parent_effect)
) STRICT, WITHOUT ROWID;

-- Open timers and tokens, for those who cannot replay the journal. An execution whose waits are
-- not known yet, after a migration, has one row with an empty id.
CREATE TABLE waits (
    execution INTEGER NOT NULL,
    -- A timer's id, or a token.
    id TEXT NOT NULL,
    due INTEGER,
    -- These two are NULL for a timer.
    state TEXT,
    position TEXT,
    -- Whether an entry in the inbox will close it.
    is_closing INTEGER NOT NULL DEFAULT 0,
    -- Whether a type is declared for the token's answer.
    is_typed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (execution, id)
) STRICT, WITHOUT ROWID;

-- Answers from the inbox that did not fit their types, for their senders to read.
CREATE TABLE refused_answers (
    execution INTEGER NOT NULL,
    token TEXT NOT NULL,
    fault TEXT NOT NULL,
    PRIMARY KEY (execution, token)
) STRICT, WITHOUT ROWID;

-- Tells a process that an execution which it may have in memory was moved to another definition.
CREATE TABLE moves (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    execution INTEGER NOT NULL UNIQUE,
    time INTEGER NOT NULL
) STRICT;

-- The bound children of each workflow's current definition.
CREATE TABLE current_children (
    workflow TEXT NOT NULL,
    child TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (workflow, child, fingerprint)
) STRICT, WITHOUT ROWID;

-- JSON that an execution's other rows, and later rows here, refer to by its key.
CREATE TABLE large_values (
    key INTEGER PRIMARY KEY,
    execution INTEGER NOT NULL,
    hash BLOB NOT NULL,
    -- It can be deleted with the event of this id. NULL while the journal may refer to it.
    last_event INTEGER,
    text TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX large_values_by_hash ON large_values (execution, hash);
CREATE INDEX large_values_by_use ON large_values (execution, last_event);

-- Has a row once any execution has been deleted, after which a name may be in its second use. No
-- key is used twice, so new ones are above this.
CREATE TABLE deletions (highest_key INTEGER PRIMARY KEY) STRICT;

-- The activities that have been left to workers.
CREATE TABLE activities (arn TEXT PRIMARY KEY, first_seen INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Their tasks that no worker has taken yet. Each token is in `waits` too.
CREATE TABLE offers (
    number INTEGER PRIMARY KEY,
    activity TEXT NOT NULL,
    execution INTEGER NOT NULL,
    id TEXT NOT NULL,
    token TEXT NOT NULL,
    input TEXT NOT NULL,
    UNIQUE (execution, id)
) STRICT;
CREATE INDEX offers_by_activity ON offers (activity);

-- The latest tokens with which clients redrove each execution.
CREATE TABLE redrive_tokens (
    number INTEGER PRIMARY KEY,
    execution INTEGER NOT NULL,
    token TEXT NOT NULL,
    time INTEGER NOT NULL,
    UNIQUE (execution, token)
) STRICT;
