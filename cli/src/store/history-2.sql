-- It holds all that a sum needs, since a session's rows lie scattered through the table.
CREATE INDEX requests_by_session ON requests (session, at, model, input, cache_read, cache_write, cache_write_1h, output);
CREATE INDEX sources_by_session ON sources (session);

-- Derived from each turn's events: its first and latest moments, and the model of its last request.
ALTER TABLE turns ADD COLUMN started INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN ended INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN model TEXT;
CREATE INDEX turns_by_start ON turns (started);

-- When a session waited for its user. Two rows can tell of one wait.
CREATE TABLE waits (
    session INTEGER NOT NULL,
    key     INTEGER NOT NULL,  -- of the question, or of the change of state
    is_seen INTEGER NOT NULL,  -- it is known from a change of state
    started INTEGER NOT NULL,
    ended   INTEGER,
    PRIMARY KEY (session, key)
) WITHOUT ROWID;

-- What a model made of a session at one point.
CREATE TABLE summaries (
    session INTEGER NOT NULL,
    key     INTEGER NOT NULL,
    text    TEXT NOT NULL,
    PRIMARY KEY (session, key)
);

-- A copy of the list in state.db.
CREATE TABLE forgotten (
    engine    TEXT NOT NULL,
    vendor_id TEXT NOT NULL,
    PRIMARY KEY (vendor_id, engine)
) WITHOUT ROWID;
