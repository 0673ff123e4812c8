//! Knowing an engine's processes by their arguments.

/// What a process of an engine is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An agent with a user interface.
    Interactive,
    /// An agent that runs one job and exits.
    Headless,
    /// It runs turns on behalf of other processes.
    Server,
}

/// An engine's command line. Each list of words holds subcommands, flags or both.
pub struct Program {
    /// The command that users type.
    pub name: &'static str,
    /// The endings of scripts that are the agent when Node or Bun runs them.
    pub(crate) scripts: &'static [&'static str],
    /// Flags that take the next argument.
    pub(crate) valued: &'static [&'static str],
    pub(crate) headless: &'static [&'static str],
    pub(crate) servers: &'static [&'static str],
    /// Neither agent nor server.
    pub(crate) chores: &'static [&'static str],
    /// Followed by the id of the session to continue.
    pub(crate) resume: &'static [&'static str],
    /// Makes a resumed session a new one.
    pub(crate) fork: &'static [&'static str],
    /// Followed by the directory to work in, to which the process itself does not move.
    pub(crate) directory: &'static [&'static str],
}

impl Program {
    /// The role of a process with these arguments, if it is this engine's.
    pub fn role(&self, args: &[String]) -> Option<Role> {
        let words = self.words(self.own_args(args)?);
        let has = |list: &[&str]| words.iter().any(|word| list.contains(word));
        if has(self.chores) || has(&["--version", "--help", "-h"]) {
            None
        } else if has(self.servers) {
            Some(Role::Server)
        } else {
            Some(if has(self.headless) { Role::Headless } else { Role::Interactive })
        }
    }

    /// Whether an interpreter runs it, in which case it may only be a launcher for the real program.
    pub fn is_script(&self, args: &[String]) -> bool {
        self.own_args(args).is_some_and(|own| own.len() + 1 < args.len())
    }

    /// The session that the process was started on. The user may since have left it.
    pub fn resumed<'a>(&self, args: &'a [String]) -> Option<&'a str> {
        let args = options(self.own_args(args)?);
        if self.words(args).iter().any(|word| self.fork.contains(word)) {
            return None;
        }
        let id = args.iter().enumerate().find_map(|(index, arg)| match arg.split_once('=') {
            Some((flag, id)) if self.resume.contains(&flag) => Some(id),
            _ if !self.resume.contains(&arg.as_str()) => None,
            // A flag's value follows it at once; a subcommand's can come after other flags.
            _ if arg.starts_with('-') => {
                args.get(index + 1).map(String::as_str).filter(|id| !id.starts_with('-'))
            }
            _ => self.first_operand(&args[index + 1..]),
        });
        // With no id, the vendor picks a session, and what follows is a prompt.
        id.filter(|id| !id.is_empty() && !id.contains(char::is_whitespace))
    }

    /// The directory that it was told to work in, if that is not the process's own.
    pub fn directory<'a>(&self, args: &'a [String]) -> Option<&'a str> {
        let args = options(self.own_args(args)?);
        args.iter().enumerate().find_map(|(index, arg)| match arg.split_once('=') {
            Some((flag, folder)) if self.directory.contains(&flag) => Some(folder),
            _ if self.directory.contains(&arg.as_str()) => args.get(index + 1).map(String::as_str),
            _ => None,
        })
    }

    fn own_args<'a>(&self, args: &'a [String]) -> Option<&'a [String]> {
        let (program, rest) = args.split_first()?;
        let program = program.rsplit('/').next()?.trim_start_matches('.').trim_end_matches(".exe");
        if program == self.name {
            return Some(rest);
        }
        let script = rest.iter().position(|arg| !arg.starts_with('-'))?;
        let is_ours = self.scripts.iter().any(|ending| rest[script].ends_with(ending));
        (is_ours && matches!(program, "node" | "bun")).then(|| &rest[script + 1..])
    }

    /// The flags and the subcommand.
    fn words<'a>(&self, args: &'a [String]) -> Vec<&'a str> {
        let args = options(args);
        let flags = args.iter().filter(|arg| arg.starts_with('-')).filter_map(|flag| flag.split('=').next());
        flags.chain(self.first_operand(args)).collect()
    }

    fn first_operand<'a>(&self, args: &'a [String]) -> Option<&'a str> {
        let is_value = |index: usize| index > 0 && self.valued.contains(&args[index - 1].as_str());
        (0..args.len())
            .find(|&index| !args[index].starts_with('-') && !is_value(index))
            .map(|index| &*args[index])
    }
}

/// The arguments before any `--`. Those after it are a prompt, whatever they look like.
fn options(args: &[String]) -> &[String] {
    args.split(|arg| arg == "--").next().unwrap_or_default()
}
