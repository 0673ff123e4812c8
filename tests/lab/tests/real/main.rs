//! The vendors' real CLIs, in tmux inside the sandbox, against the scripted model, with Paddock watching.
//!
//! `scenarios` says what happens and what Paddock must show, `columns` gives each CLI's words for it, and
//! `player` acts it out. `table` plays every scenario on every column; `cases` holds what needs its own
//! set-up. In `driving` and `relaunching`, Paddock starts and steers the CLIs, through `driver`.
//! Run them with `scripts/test-real`.

mod agent;
mod cases;
mod columns;
mod driver;
mod driving;
mod filter;
mod neighbours;
mod paddock;
mod player;
mod recapping;
mod relaunching;
mod sandbox;
mod scenarios;
mod table;
mod wait;
