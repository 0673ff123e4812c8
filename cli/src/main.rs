//! The `paddock` program.

mod child;
mod commands;
mod config;
mod deadline;
mod exit;
mod folders;
mod homes;
mod hook_log;
mod http;
mod installs;
mod observe;
mod panes;
mod projects;
mod recap;
mod retention;
mod search;
mod store;
mod tmux;
mod ui;
mod usage;

use std::io;
use std::process::ExitCode;

fn main() -> ExitCode {
    // A hook must exit 0 whatever it is given, so it never meets the argument parser.
    let mut args = std::env::args_os().skip(1);
    if args.next().is_some_and(|command| command == "hook") {
        commands::hook::run(args.collect());
        return ExitCode::SUCCESS;
    }
    match commands::Cli::read().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            if !error.to_string().is_empty() {
                ui::error(&format!("{error:#}"));
            }
            exit::Exit::of(&error).code().into()
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
