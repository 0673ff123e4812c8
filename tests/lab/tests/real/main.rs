//! The vendors' real CLIs, in tmux inside the sandbox, against the scripted model, with Paddock watching.
//!
//! `scenarios` says what happens and what Paddock must show, `columns` gives each CLI's words for it, and
//! `player` acts it out. `table` plays every scenario on every column; `cases` holds what needs its own
//! set-up. Run them with `scripts/test-real`.

mod agent;
mod cases;
mod columns;
mod filter;
mod paddock;
mod player;
mod sandbox;
mod scenarios;
mod table;
mod wait;
