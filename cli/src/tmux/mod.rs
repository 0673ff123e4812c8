//! tmux: its servers, their panes, and what those show.

mod pane;
mod screens;
mod window;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use paddock_engines::Env;
pub use pane::{Pane, Sight};
pub use screens::capture;
pub use window::Window;

/// A server that takes longer to be looked at is treated as one that did not answer.
const PATIENCE: Duration = Duration::from_secs(1);
/// It brought options and hooks for single panes.
const OLDEST: (u32, u32) = (3, 2);

/// One call of tmux, with any number of commands.
pub struct Tmux {
    command: Command,
    is_first: bool,
}

impl Tmux {
    /// With no socket, it is the caller's server.
    pub fn on(socket: Option<&str>) -> Tmux {
        let mut command = Command::new("tmux");
        command.arg("-u").args(socket.iter().flat_map(|socket| ["-S", socket]));
        Tmux { command, is_first: true }
    }

    /// For a call that may start a server, which would hand this environment to every later pane.
    pub fn with_env(mut self, env: &Env) -> Tmux {
        self.command.env_clear().envs(env.variables());
        self
    }

    pub fn then(mut self, words: &[&str]) -> Tmux {
        self.command.args((!std::mem::take(&mut self.is_first)).then_some(";"));
        // A final `;` would end the command.
        let escaped =
            |word: &&str| word.strip_suffix(';').map_or((*word).to_owned(), |rest| format!("{rest}\\;"));
        self.command.args(words.iter().map(escaped));
        self
    }

    pub fn run(self) -> Result<String> {
        self.feed("")
    }

    /// Runs it with `input` on its standard input.
    pub fn feed(mut self, input: &str) -> Result<String> {
        let piped = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().context("cannot run tmux")?;
        // If tmux stops reading, what it says of that is the better message.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "tmux: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// What it printed in good time, if anything. A list of commands that fails part of the way gives that part.
    fn ask(mut self) -> Option<String> {
        crate::child::output(&mut self.command, PATIENCE)
    }
}

/// `text` for a place in which tmux would expand a format.
fn literal(text: &str) -> String {
    text.replace('#', "##")
}

/// The socket of the tmux server that a process with this environment runs under.
pub fn socket_of(env: &Env) -> Option<String> {
    env.text("TMUX")?.rsplitn(3, ',').last().map(str::to_owned)
}

/// A server's panes. `None` means unknown, not that there are none.
pub fn list(socket: &str) -> Option<Vec<Pane>> {
    let output = Tmux::on(Some(socket)).then(&["list-panes", "-a", "-F", Pane::FORMAT]).ask()?;
    Some(output.lines().filter_map(Pane::parse).collect())
}

/// Fails unless a recent enough tmux is installed.
pub fn require() -> Result<()> {
    let Some(printed) = crate::child::output(Command::new("tmux").arg("-V"), 10 * PATIENCE) else {
        bail!("tmux is not installed: Paddock runs agents in tmux {}.{} or later", OLDEST.0, OLDEST.1)
    };
    ensure!(
        version(&printed).is_none_or(|version| version >= OLDEST),
        "{} is too old: install tmux {}.{} or later",
        printed.trim(),
        OLDEST.0,
        OLDEST.1
    );
    Ok(())
}

/// A build from the main branch has no number.
fn version(printed: &str) -> Option<(u32, u32)> {
    let mut numbers =
        printed.split(|letter: char| !letter.is_ascii_digit()).filter_map(|part| part.parse().ok());
    numbers.next().zip(numbers.next())
}

/// Makes the folder of a socket, which a reboot removes and which `tmux -S` does not make.
fn prepare_socket(socket: &str) -> Result<()> {
    let folder = Path::new(socket).parent().unwrap_or(Path::new("/"));
    crate::folders::create_private_folder(folder).with_context(|| format!("cannot make {}", folder.display()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_are_compared_by_number() {
        let read = ["tmux 3.1c", "tmux 3.10", "tmux next-3.6", "tmux master"].map(super::version);
        assert_eq!(read, [Some((3, 1)), Some((3, 10)), Some((3, 6)), None]);
    }
}
