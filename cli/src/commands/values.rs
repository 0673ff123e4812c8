//! Values that several commands take.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::exit::Exit;
use crate::panes::prompt::Prompt;
use crate::panes::{Deadline, Destination};

const LONGEST_NAME: usize = 64;

#[derive(clap::Args)]
pub struct Timeout {
    /// Give up after this long, with exit code 124: 90, 30s, 5m or 2h
    #[arg(long, value_name = "SPAN", value_parser = span)]
    timeout: Option<Duration>,
}

impl Timeout {
    pub fn deadline(&self) -> Deadline {
        self.timeout.map_or(Deadline::NEVER, Deadline::after)
    }
}

#[derive(clap::Args)]
#[group(id = "route", multiple = false)]
pub struct Route {
    /// Go through this relay
    #[arg(long, value_name = "NAME")]
    relay: Option<String>,
    /// Use the engine's own login
    #[arg(long)]
    own_login: bool,
}

impl Route {
    pub fn destination(self) -> Option<Destination> {
        self.relay.map(Destination::Relay).or(self.own_login.then_some(Destination::OwnLogin))
    }
}

pub fn agent_name(name: &str) -> Result<String> {
    ensure!(
        !name.trim().is_empty() && name.chars().count() <= LONGEST_NAME,
        "a name has 1 to {LONGEST_NAME} characters"
    );
    ensure!(!name.contains(char::is_control), "a name has no control characters");
    ensure!(
        !name.starts_with(['-', '%']),
        "a name that starts with - or % would be taken for an option or a pane"
    );
    Ok(name.trim().to_owned())
}

/// A prompt may start with a dash, but a lone word that does is a mistyped option. A lone dash is standard input.
pub fn prompt(text: &str) -> Result<Prompt> {
    if text == "-" {
        return Prompt::from_stdin()?.context("the prompt is empty");
    }
    if text.starts_with('-') && text.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '-') {
        return Err(
            Exit::Usage.because(format!("there is no option {text}. As a prompt, give it on standard input"))
        );
    }
    Prompt::new(text)
}

fn span(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let written = || Duration::try_from(text.parse::<jiff::SignedDuration>().ok()?).ok();
    seconds.or_else(written).context("write seconds, or a span such as 30s, 5m or 2h")
}
