CREATE TABLE sessions (
    id         INTEGER PRIMARY KEY,
    engine     TEXT NOT NULL,
    vendor_id  TEXT NOT NULL,
    parent     TEXT,                        -- the parent's vendor_id
    updated_at INTEGER NOT NULL DEFAULT 0,
    summary    TEXT NOT NULL DEFAULT '{}',  -- JSON, derived from the session's events
    UNIQUE (vendor_id, engine)
);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
CREATE INDEX sessions_by_time ON sessions (updated_at);

-- Events, in runs of one session, so that a large history costs few rows.
CREATE TABLE chunks (
    seq      INTEGER PRIMARY KEY,  -- of the last event
    engine   TEXT NOT NULL,
    session  INTEGER,
    version  INTEGER NOT NULL,     -- of the parser; 0 if no read could give these events again
    backfill INTEGER NOT NULL,     -- how many of the first events are old history
    latest   INTEGER NOT NULL,     -- the time of the newest event
    events   BLOB NOT NULL         -- MessagePack
);
CREATE INDEX chunks_by_session ON chunks (session, seq);

CREATE TABLE sequence (last INTEGER NOT NULL);
INSERT INTO sequence VALUES (0);

CREATE TABLE turns (
    session INTEGER NOT NULL,
    key     INTEGER NOT NULL,
    PRIMARY KEY (session, key)
) WITHOUT ROWID;

-- Each request once, under the session with the lowest claim to it.
CREATE TABLE requests (
    key            INTEGER PRIMARY KEY,
    session        INTEGER NOT NULL,
    claim          INTEGER NOT NULL,
    version        INTEGER NOT NULL,
    at             INTEGER NOT NULL,
    model          TEXT,
    input          INTEGER NOT NULL,
    cache_read     INTEGER NOT NULL,
    cache_write    INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,
    output         INTEGER NOT NULL
);

CREATE TABLE sources (
    path     BLOB NOT NULL,
    part     TEXT NOT NULL,
    version  INTEGER NOT NULL,
    stamp    INTEGER,              -- null until it has been read to its end
    pass     INTEGER NOT NULL,     -- 0: following; 1: reading from the start; 2: the same, for a new parser
    session  INTEGER,
    broken   INTEGER NOT NULL,
    unknown  INTEGER NOT NULL,
    position TEXT NOT NULL,
    UNIQUE (path, part)
);

CREATE TABLE unreadable (
    path   BLOB PRIMARY KEY,
    reason TEXT NOT NULL
);
