//! Knowing an engine's processes by their arguments.

use crate::identity::{Identity, fits, is_interpreter};

/// Among [`Program::headless`], it stands for a prompt that is given with no flag.
pub(crate) const ANY_OPERAND: &str = "*";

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
    /// The endings of scripts that are the agent when an interpreter runs them. A `*` matches anything.
    pub(crate) scripts: &'static [&'static str],
    pub(crate) identity: Identity,
    /// Flags that take the next argument.
    pub(crate) valued: &'static [&'static str],
    /// Flags that take every argument up to the next flag.
    pub(crate) variadic: &'static [&'static str],
    pub(crate) headless: &'static [&'static str],
    pub(crate) servers: &'static [&'static str],
    /// Neither agent nor server.
    pub(crate) chores: &'static [&'static str],
    /// Followed by the id of the session to continue.
    pub(crate) resume: &'static [&'static str],
    /// Makes a resumed session a new one.
    pub(crate) fork: &'static [&'static str],
    /// The other ways to choose a session.
    pub(crate) pickers: &'static [&'static str],
    /// Other flags that concern one start only, such as a first prompt.
    pub(crate) once: &'static [&'static str],
    /// Followed by the directory to work in, to which the process itself does not move.
    pub(crate) directory: &'static [&'static str],
}

impl Program {
    /// The role of a process with these arguments, if it is this engine's.
    pub fn role(&self, args: &[String]) -> Option<Role> {
        let args = self.own_args(args)?;
        let words = self.words(args);
        let has = |list: &[&str]| words.iter().any(|word| list.contains(word));
        if self.has_unlisted_command(args) || has(self.chores) || has(&["--version", "--help", "-h"]) {
            None
        } else if has(self.servers) {
            Some(Role::Server)
        } else {
            let is_told =
                self.headless.contains(&ANY_OPERAND) && words.iter().any(|word| !word.starts_with('-'));
            Some(if is_told || has(self.headless) { Role::Headless } else { Role::Interactive })
        }
    }

    /// Whether an interpreter runs it, in which case it may only be a launcher for the real program.
    pub fn is_script(&self, args: &[String]) -> bool {
        self.own_args(args).is_some_and(|own| own.len() + 1 < args.len())
    }

    /// Whether the agent is the child of a launcher, which can replace it with another.
    pub fn relaunches(&self) -> bool {
        self.identity.relaunched_with.is_some()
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
        values(self.own_args(args)?, self.directory).next()
    }

    /// Of an agent's own arguments, those that should hold whenever it is started again:
    /// all but its prompt, and its choice of session and directory.
    pub fn lasting(&self, args: &[String]) -> Vec<String> {
        let passing = [self.resume, self.fork, self.pickers, self.once, self.directory].concat();
        let groups = self.groups(options(args)).filter(|group| group[0].starts_with('-'));
        groups.filter(|group| !passing.contains(&name(&group[0]))).flatten().cloned().collect()
    }

    /// Whether an agent's own arguments say which session to open.
    pub(crate) fn chooses_session(&self, args: &[String]) -> bool {
        let choosers = [self.resume, self.fork, self.pickers].concat();
        self.words(args).iter().any(|word| choosers.contains(word))
    }

    /// An agent's own arguments, less these flags and their values.
    pub(crate) fn without(&self, args: &[String], flags: &[&str]) -> Vec<String> {
        let kept = self.groups(options(args)).filter(|group| !flags.contains(&name(&group[0])));
        kept.flatten().chain(&args[options(args).len()..]).cloned().collect()
    }

    /// Each flag with its values, and each operand alone.
    fn groups<'a>(&self, mut args: &'a [String]) -> impl Iterator<Item = &'a [String]> {
        std::iter::from_fn(move || {
            let (first, rest) = args.split_first()?;
            // No flag holds a space, but a value that starts with a dash can.
            let is_value = |arg: &&String| !arg.starts_with('-') || name(arg).contains(char::is_whitespace);
            let most = match self.variadic.contains(&&**first) {
                true => rest.len(),
                false => self.valued.contains(&&**first).into(),
            };
            let group;
            (group, args) = args.split_at(1 + rest.iter().take(most).take_while(is_value).count());
            Some(group)
        })
    }

    /// The arguments after the program, or after its interpreter and script. `None` if it is another program.
    pub fn own_args<'a>(&self, args: &'a [String]) -> Option<&'a [String]> {
        let (program, rest) = args.split_first()?;
        let program = program.rsplit('/').next()?.trim_start_matches('.').trim_end_matches(".exe");
        let is_named = program == self.name || self.identity.aliases.iter().any(|alias| fits(program, alias));
        let is_host = is_interpreter(program) || self.identity.hosts.contains(&program);
        let is_ours = |&at: &usize| self.scripts.iter().any(|ending| fits(&rest[at], &format!("*{ending}")));
        match rest.iter().position(|arg| !arg.starts_with('-')).filter(|at| is_host && is_ours(at)) {
            Some(script) => Some(&rest[script + 1..]),
            None => is_named.then_some(rest),
        }
    }

    fn has_unlisted_command(&self, args: &[String]) -> bool {
        let firsts = self.groups(options(args)).map(|group| &*group[0]);
        let operands: Vec<&str> =
            firsts.filter(|first| !first.is_empty() && !first.starts_with('-')).collect();
        let is_given = |command: &&str| operands.starts_with(&command.split(' ').collect::<Vec<_>>());
        let listed = self.identity.only_commands;
        !listed.is_empty() && !operands.is_empty() && !listed.iter().any(is_given)
    }

    /// The flags and the subcommand.
    fn words<'a>(&self, args: &'a [String]) -> Vec<&'a str> {
        let args = options(args);
        let flags = args.iter().filter(|arg| arg.starts_with('-')).map(|flag| name(flag));
        flags.chain(self.first_operand(args)).collect()
    }

    fn first_operand<'a>(&self, args: &'a [String]) -> Option<&'a str> {
        self.groups(args).map(|group| &*group[0]).find(|first| !first.starts_with('-'))
    }
}

/// The arguments before any `--`. Those after it are a prompt, whatever they look like.
fn options(args: &[String]) -> &[String] {
    args.split(|arg| arg == "--").next().unwrap_or_default()
}

/// A flag without its `=value`.
fn name(arg: &str) -> &str {
    arg.split_once('=').filter(|_| arg.starts_with('-')).map_or(arg, |(flag, _)| flag)
}

/// The values given to any of `flags`, in order.
pub(crate) fn values<'a>(args: &'a [String], flags: &[&str]) -> impl Iterator<Item = &'a str> {
    let args = options(args);
    args.iter().enumerate().filter(|(_, arg)| flags.contains(&name(arg))).filter_map(|(index, arg)| {
        arg.split_once('=').map(|(_, value)| value).or(args.get(index + 1).map(String::as_str))
    })
}
