use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use paddock_lab::model;

/// Tools for testing Paddock with no account and no network.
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
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Model { port, ledger } => model::serve(port, ledger),
    }
}
