-- Shows the tables of format 1 as those of format 2, to one connection and without writing to the
-- file. A definition's key is `name@fingerprint` here.

CREATE TEMP VIEW executions AS
SELECT key, id, root, status, started, redrives, parent, parent_effect, ending, launch,
    stopped AS ended, wake AS due, parent AS started_by, NULL AS redriven,
    CASE
        WHEN stopped IS NULL THEN state
        WHEN status != 'SUCCEEDED' AND json_valid(ending) THEN json_extract(ending, '$.failure.state')
    END AS state,
    -- Only a bound child needs its launch record, whose pin comes before its payloads.
    CASE
        WHEN instr(root, substr(id, 1, instr(id, '.') - 1) || '@') = 1 THEN root
        ELSE substr(id, 1, instr(id, '.') - 1) || '@' || substr(launch, instr(launch, '@') + 1, 32)
    END AS definition
FROM main.executions;

CREATE TEMP VIEW definitions AS
SELECT definition AS key,
    substr(definition, 1, instr(definition, '@') - 1) AS workflow,
    substr(definition, instr(definition, '@') + 1) AS fingerprint,
    min(started) AS first_seen, root, NULL AS policy, NULL AS location, NULL AS dialect, NULL AS text
FROM temp.executions GROUP BY definition;

CREATE TEMP VIEW journal AS SELECT *, NULL AS checksum, NULL AS state FROM main.journal;
CREATE TEMP VIEW inbox AS SELECT *, NULL AS checksum FROM main.inbox;
CREATE TEMP VIEW events AS SELECT *, NULL AS first_kept FROM main.events;

CREATE TEMP VIEW waits AS
SELECT key AS execution, '' AS id, NULL AS due, NULL AS state, NULL AS position,
    0 AS is_closing, 0 AS is_typed
FROM main.executions WHERE stopped IS NULL;

CREATE TEMP VIEW activities AS SELECT NULL AS arn, NULL AS first_seen WHERE false;
CREATE TEMP VIEW current_children AS SELECT NULL AS workflow, NULL AS child, NULL AS fingerprint WHERE false;
