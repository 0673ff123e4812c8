//! How an agent was started, which is how it is started again.

use std::path::Path;

use paddock_engines::{Mode, Recalled, could_hold_key};
use serde::{Deserialize, Serialize};

use super::process::Process;

/// It never holds the environment, and a profile only by its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    pub profile: Option<String>,
    /// `None` leaves it to the arguments, or to the engine.
    pub mode: Option<Mode>,
    /// The model on the user's own login.
    pub model: Option<String>,
    /// The user's own arguments for the engine.
    pub args: Vec<String>,
    /// The launcher, with its arguments.
    pub via: Vec<String>,
    pub relay: Option<String>,
    /// The model on the relay, if it is not the relay's own.
    pub relay_model: Option<String>,
    /// How it ran before it moved to the relay.
    pub own: Option<Recalled>,
    /// Where its process's arguments or variables send its requests.
    pub gateway: Option<String>,
    /// Its arguments could hold a key, so they were not kept.
    pub withheld: bool,
}

impl Launch {
    /// What can be told of an agent that was started by hand.
    pub fn of(process: &Process) -> Launch {
        let program = process.engine.program();
        let own = program.own_args(&process.args).unwrap_or_default();
        let (via, args) = match process.launcher().and_then(|words| split(&words, own, program.name)) {
            Some((via, handed_on)) => (via, program.lasting(&own[own.len() - handed_on..])),
            None => (Vec::new(), program.lasting(own)),
        };
        Launch { via, args, ..Launch::default() }
    }

    pub fn fit_to_store(self) -> Launch {
        match could_hold_key(&self.args) || could_hold_key(&self.via) {
            true => Launch { args: Vec::new(), via: Vec::new(), withheld: true, ..self },
            false => self,
        }
    }
}

/// The launcher in the command line of an agent's job, and how many of the agent's arguments it only handed on.
fn split(words: &[String], own: &[String], program: &str) -> Option<(Vec<String>, usize)> {
    let name = |word: &str| Path::new(word).file_name().and_then(|name| name.to_str()).map(str::to_owned);
    // npm replaces its arguments with one line, which leaves out the flags.
    if let Some(package) = words.first()?.strip_prefix("npm exec ") {
        return Some((vec!["npx".to_owned(), package.split(' ').next()?.to_owned()], own.len()));
    }
    let is_shell = name(&words[0])?.ends_with("sh");
    if is_shell && words.get(1).is_none_or(|script| script.starts_with('-')) {
        return None;
    }
    let handed_on = words[1..].iter().rev().zip(own.iter().rev()).take_while(|(a, b)| a == b).count();
    let via = &words[..words.len() - handed_on];
    // The engine's own command can be a script in front of its binary.
    let is_own_command = matches!(via, [_, script] if name(script).is_some_and(|name| name == program))
        && (is_shell || matches!(name(&via[0]).as_deref(), Some("node" | "bun")));
    (!is_own_command).then(|| (via.to_vec(), handed_on))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launcher(job: &[&str], own: &[&str]) -> Option<(String, usize)> {
        let words = |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<Vec<_>>();
        split(&words(job), &words(own), "agent").map(|(via, handed_on)| (via.join(" "), handed_on))
    }

    #[test]
    fn a_launcher_is_its_command_line_less_what_it_hands_on() {
        let job = ["/bin/sh", "/bin/ori", "agent", "--model", "m"];
        assert_eq!(
            launcher(&job, &["--settings", "x", "--model", "m"]),
            Some(("/bin/sh /bin/ori agent".into(), 2))
        );
        assert_eq!(launcher(&["npm exec @a/b hello", ""], &["-x", "hello"]), Some(("npx @a/b".into(), 2)));
    }

    #[test]
    fn a_shell_and_the_engines_own_script_are_no_launchers() {
        for job in [&["-bash"][..], &["sh", "-c", "agent; sleep 1"], &["node", "/usr/bin/agent", "-x"]] {
            assert_eq!(launcher(job, &["-x"]), None, "{job:?}");
        }
    }
}
