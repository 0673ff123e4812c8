use std::env;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use paddock_lab::{corpus, demo, model, stand_in};

/// Tools for testing Paddock with no account and no network.
///
/// Started through a link named claude, codex, opencode or pi, it is a stand-in for that agent.
#[derive(Parser)]
#[command(name = "paddock-lab")]
enum Command {
    /// Serve a scripted model on loopback, so that real agent CLIs run with no account
    #[command(after_long_help = model::MANUAL)]
    Model {
        /// The port to listen on; 0 picks a free one
        #[arg(long, default_value_t = 8787)]
        port: u16,
        /// The file that gets a line for each request
        #[arg(long, default_value = "/tmp/ledger.jsonl")]
        ledger: PathBuf,
    },
    /// Write a heavy user's Claude Code and Codex history, with its true totals in HOME/truth.json
    Corpus {
        /// The folder to treat as the user's home
        home: PathBuf,
        /// Stop once the transcripts pass this size
        #[arg(long, default_value_t = 1000)]
        megabytes: u64,
        /// The same seed gives the same history
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Show Paddock following four stand-in agents, in a throwaway home and tmux server
    Demo,
}

fn main() -> Result<()> {
    let program = PathBuf::from(env::args_os().next().unwrap_or_default());
    if let Some(engine) = stand_in::ENGINES.iter().find(|engine| program.ends_with(engine.name)) {
        return stand_in::run(engine, &stand_in::Options::parse());
    }
    match Command::parse() {
        Command::Demo => demo::run(),
        Command::Model { port, ledger } => model::serve(port, ledger),
        Command::Corpus { home, megabytes, seed } => {
            let corpus::Truth { sessions, turns, files, bytes, .. } =
                corpus::generate(&home, megabytes, seed)?;
            println!("{sessions} sessions, {turns} turns, {files} files, {bytes} bytes");
            Ok(())
        }
    }
}
