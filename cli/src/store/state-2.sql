-- How each session was last run. It outlives the agent, so that a resume can run it in the same way.
CREATE TABLE launches (
    engine  TEXT NOT NULL,
    session TEXT NOT NULL,
    name    TEXT NOT NULL,  -- the agent's
    data    TEXT NOT NULL,  -- JSON
    PRIMARY KEY (engine, session)
) WITHOUT ROWID;

CREATE TABLE forgotten (
    engine  TEXT NOT NULL,
    session TEXT NOT NULL,
    PRIMARY KEY (engine, session)
) WITHOUT ROWID;

-- Small facts, by name.
CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    data TEXT NOT NULL  -- JSON
) WITHOUT ROWID;
