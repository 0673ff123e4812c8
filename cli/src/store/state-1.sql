CREATE TABLE homes (
    engine TEXT NOT NULL,
    config BLOB NOT NULL,
    data   BLOB NOT NULL,
    since  INTEGER NOT NULL,
    PRIMARY KEY (engine, config, data)
);

CREATE TABLE installs (
    engine       TEXT NOT NULL,
    config       BLOB NOT NULL,
    receipt      TEXT,     -- JSON: what the file held before the hooks went in
    installed_at INTEGER,
    heard_at     INTEGER,
    PRIMARY KEY (engine, config)
);

CREATE TABLE agents (
    id   TEXT PRIMARY KEY,
    data TEXT NOT NULL     -- JSON
);

CREATE TABLE hook_cursor (data TEXT NOT NULL);
INSERT INTO hook_cursor VALUES ('{"days": {}, "skipped": 0}');
