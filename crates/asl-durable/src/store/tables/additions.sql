-- Added to format 1 after its release. That release ignores them, so any file gets them when it is
-- opened.

CREATE INDEX executions_by_parent ON executions (parent) WHERE parent IS NOT NULL;
CREATE INDEX inbox_by_execution ON inbox (execution);

-- Executions that wait for a child which another execution started.
CREATE TABLE other_parents (
    child INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    parent_effect TEXT NOT NULL,
    PRIMARY KEY (child, parent, parent_effect)
) STRICT, WITHOUT ROWID;

-- Has a row once any execution has been deleted, after which a name may be in its second use.
CREATE TABLE has_freed_names (yes INTEGER PRIMARY KEY) STRICT;
INSERT INTO has_freed_names SELECT 1 FROM sqlite_sequence
WHERE name = 'executions' AND seq > (SELECT count(*) FROM executions);
