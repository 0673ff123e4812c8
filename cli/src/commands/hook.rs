//! `paddock hook ENGINE --state FOLDER`, which vendors run. It logs one line, and never fails or decides anything.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;

use paddock_engines::{Env, HookLine, Time, UNWATCHED};

use crate::folders::Folders;
use crate::hook_log;
use crate::usage::gauges;

/// A payload holds a tool's whole output. One past this is passed over.
const PAYLOAD_LIMIT: u64 = 256 << 20;

pub fn run(args: Vec<OsString>) {
    std::panic::set_hook(Box::new(|_| {}));
    let _ = std::panic::catch_unwind(|| log(&args));
}

fn log(args: &[OsString]) -> Option<()> {
    let at = Time::now();
    let mut payload = Vec::new();
    if !io::stdin().is_terminal() {
        io::stdin().take(PAYLOAD_LIMIT).read_to_end(&mut payload).ok()?;
        // The vendor's write must not fail.
        io::copy(&mut io::stdin(), &mut io::sink()).ok()?;
    }
    let engine = paddock_engines::engine(args.first()?.to_str()?)?;
    let env = Env::current();
    let value = |flag| args.windows(2).find(|pair| pair[0] == flag).map(|pair| &pair[1]);
    let state = || value("--state").map(PathBuf::from).or_else(|| Some(Folders::find(&env).ok()?.state));
    if args.iter().any(|arg| arg == "--status-line") {
        // The user's own command comes next.
        let _ = io::stdout().write_all(&payload).and_then(|()| io::stdout().flush());
        let (session, gauge) = (engine.status_line()?.read)(&payload)?;
        return gauges::keep(&state()?, engine, &engine.home(&env), &session, &gauge).ok();
    }
    let heard = engine.hooks()?.hear_event(value("--event").and_then(|event| event.to_str()), &payload, &env);
    let _ = io::stdout().write_all(heard.reply.as_bytes());

    let line = heard.line.filter(|_| env.get(UNWATCHED).is_none())?;
    // The installed command replaces its shell, so the parent is the vendor's process.
    let pid = line.pid.or(Some(std::os::unix::process::parent_id()));
    hook_log::append(
        &state()?,
        &HookLine { v: HookLine::VERSION, at, engine: engine.name().to_owned(), pid, ..line },
    )
    .ok()
}
