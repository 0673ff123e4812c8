//! Telling an engine's agents from other processes that have their name.

use std::path::Path;

use crate::{Engine, Env};

/// An agent in one file has a whole runtime in it, and is 100 MB or more. Its namesakes are small tools.
const SMALLEST_AGENT: u64 = 20 << 20;

/// What a program's name does not say.
pub(crate) struct Identity {
    /// Other names that it runs under. A `*` matches anything.
    pub aliases: &'static [&'static str],
    /// Names that it gives to the interpreter of its script.
    pub hosts: &'static [&'static str],
    /// Only for a name that other programs have too: parts of the paths at which it, or its interpreter, is installed.
    pub proofs: &'static [&'static str],
    /// Only for a program that takes no bare prompt: the subcommands, of one word or more, that are not chores.
    pub only_commands: &'static [&'static str],
    /// Only for a program that starts itself again: the variable that it sets for the copy that is the agent.
    pub relaunched_with: Option<&'static str>,
}

impl Identity {
    pub const PLAIN: Identity =
        Identity { aliases: &[], hosts: &[], proofs: &[], only_commands: &[], relaunched_with: None };

    fn is_proved(&self, script: Option<&Path>, executable: Option<&Path>, has_home: bool) -> bool {
        let is_at_own_path = |path: &Path| {
            let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            self.proofs.iter().any(|part| path.to_string_lossy().contains(part))
        };
        // A script that overwrites its arguments leaves only its interpreter to be seen.
        let could_be_agent = |path: &Path| {
            path.file_name().and_then(|name| name.to_str()).is_some_and(is_interpreter)
                || !path.metadata().is_ok_and(|facts| facts.len() < SMALLEST_AGENT)
        };
        self.proofs.is_empty()
            || script.into_iter().chain(executable).any(is_at_own_path)
            || (has_home && script.is_none() && executable.is_none_or(could_be_agent))
    }
}

impl dyn Engine {
    /// Whether the file that its command's name leads to is its own, and not a namesake.
    pub fn is_installed_as(&self, file: &Path, env: &Env) -> bool {
        self.home(env).config.exists() || self.program().identity.is_proved(None, Some(file), false)
    }

    /// Whether a process to which [`Program::role`](crate::Program::role) gives a role really has it.
    /// The answer can become yes later, once a new agent has made its home.
    pub fn confirms(&self, args: &[String], executable: Option<&Path>, env: &Env) -> bool {
        let program = self.program();
        let Some(own) = program.own_args(args) else { return false };
        let script =
            program.is_script(args).then(|| env.resolve(Path::new(&args[args.len() - own.len() - 1])));
        program.identity.relaunched_with.is_none_or(|variable| env.get(variable).is_some())
            && program.identity.is_proved(script.as_deref(), executable, self.home(env).config.exists())
    }
}

/// Whether a program of this name runs scripts, with or without a version in the name.
pub(crate) fn is_interpreter(name: &str) -> bool {
    let name = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    matches!(name, "node" | "nodejs" | "bun" | "python" | "Python")
}

/// Whether `text` is `pattern`, in which a `*` matches anything.
pub(crate) fn fits(text: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return text == pattern };
    text.strip_prefix(start)
        .is_some_and(|text| (0..=text.len()).any(|at| text.get(at..).is_some_and(|text| fits(text, rest))))
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use super::*;
    use crate::{Program, engine};

    fn words(command: &str) -> Vec<String> {
        shlex::split(command).unwrap()
    }

    #[test]
    fn a_program_is_known_under_an_alias_or_behind_any_host_of_its_script() {
        let program = Program {
            name: "x",
            scripts: &["bin/x", "x/versions/*/index.js"],
            identity: Identity { aliases: &["x-bin-*"], hosts: &["agent"], ..Identity::PLAIN },
            ..*engine("pi").unwrap().program()
        };
        for start in ["/b/x-bin-1.4", "/v/bin/python3.12 /v/bin/x", "agent --flag /s/x/versions/1/index.js"] {
            assert_eq!(program.own_args(&words(&format!("{start} own"))), Some(&words("own")[..]), "{start}");
        }
        for other in ["agent", "x-bin", "vim /v/bin/x", "node /s/y/versions/1/index.js", "python3 /bin/xy"] {
            assert_eq!(program.own_args(&words(other)), None, "{other}");
        }
    }

    #[test]
    fn a_common_name_needs_the_vendors_path_or_both_its_home_and_a_likely_program() {
        let (pi, folder) = (engine("pi").unwrap(), tempfile::tempdir().unwrap());
        let env = Env::at(folder.path());
        let file = |name: &str, size| {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            File::create(&path).unwrap().set_len(size).unwrap();
            path
        };
        let (node, script) = (file("node", 1), file("pi-coding-agent/cli.js", 1));
        let (digits, bundle) = (file("other/bin/pi", 1), file("opt/pi", SMALLEST_AGENT));
        fs::create_dir(folder.path().join("bin")).unwrap();
        std::os::unix::fs::symlink(script, folder.path().join("bin/pi")).unwrap();
        let cases = [
            ("node bin/pi", &node),
            ("pi", &node),
            ("pi", &bundle),
            ("pi", &digits),
            ("node other/bin/pi", &node),
        ];
        let verdicts =
            || cases.map(|(command, executable)| pi.confirms(&words(command), Some(executable), &env));
        assert_eq!(verdicts(), [true, false, false, false, false]);
        fs::create_dir_all(pi.home(&env).config).unwrap();
        assert_eq!(verdicts(), [true, true, true, false, false]);
    }
}
