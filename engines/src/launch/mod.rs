//! Describing a launch as data, for the caller to run.

mod one_shot;
mod route;

use std::path::{Path, PathBuf};

pub(crate) use one_shot::Aim;
pub use one_shot::{OneShot, UNWATCHED};
pub use route::{Api, KEY_VARIABLE, Relaying, Route, is_login_variable};
use serde::{Deserialize, Serialize};

use crate::event::words;
use crate::{Engine, Env, Home, Tail};

/// Linux refuses an argument of 128 KiB.
const LONGEST_ARGUMENT: usize = 120_000;
/// Names the variables that a launch set, so that an agent started by that agent does not inherit them.
const SET_BY_LAUNCH: &str = "PADDOCK_SET";

words! {
    /// How much an agent may do without asking. The order is that of permission.
    Mode {
        /// It only reads and plans.
        Plan = "plan",
        /// It asks before edits and commands.
        Ask = "ask",
        /// It edits unasked, and asks before commands.
        Edits = "edits",
        /// The engine's own auto mode, under which the user's deny rules still hold.
        Auto = "auto",
        /// It never asks.
        Bypass = "bypass",
    }
}

/// How an engine is started.
pub struct Launcher {
    /// Each mode that it has, with its arguments. A word such as `NAME=value` is a variable.
    pub(crate) modes: &'static [(Mode, &'static [&'static str])],
    /// Every flag by which a user can choose a mode.
    pub(crate) mode_flags: &'static [&'static str],
    /// The flags that choose a model. The first is the one that is passed.
    pub(crate) model_flags: &'static [&'static str],
    pub(crate) prompt: FirstPrompt,
    /// Followed by the id that a new session is to have.
    pub(crate) preassign: Option<&'static str>,
    /// Followed by the id of a session to continue. Empty if it cannot.
    pub(crate) resume: &'static [&'static str],
    /// The command that quits it. Empty if it has none.
    pub quit: &'static str,
    /// The variables that move its home, each with the value that gives a certain home.
    pub(crate) home_variables: &'static [(&'static str, HomePart)],
    /// What it sets for its own commands, and what would mislead a new agent. A final `*` matches any ending.
    pub(crate) own_variables: &'static [&'static str],
    /// How it is pointed at a relay, if it can be.
    pub relay: Option<Relaying>,
    /// Takes note of a line of its transcript.
    pub(crate) recall: Option<fn(&[u8], &mut Recalled)>,
    /// Whatever the tables above cannot say.
    pub(crate) finish: fn(&Request, &mut LaunchPlan) -> Result<(), String>,
}

type HomePart = fn(&Home) -> Option<&Path>;

/// How an engine takes a prompt as it starts.
pub(crate) enum FirstPrompt {
    /// As the last argument, after `--`.
    Operand,
    /// As `FLAG=prompt`.
    Flag(&'static str),
    /// As the last argument, where `--` is not known to be taken.
    Word,
    /// Only in its prompt box.
    Typed,
}

/// What a transcript says of how its session last ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recalled {
    /// Its mode.
    pub mode: Option<Mode>,
    /// Its model, as the engine's flag takes it.
    pub model: Option<String>,
    /// The engine's name for the provider that it is bound to.
    pub provider: Option<String>,
}

/// A session to continue.
#[derive(Clone, Debug)]
pub struct Resumed {
    /// The vendor's id.
    pub id: String,
    /// The file that holds it.
    pub transcript: PathBuf,
    /// How it last ran.
    pub recalled: Recalled,
    /// A shared server of the engine has it open.
    pub is_held: bool,
}

/// A launch that is wanted.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The environment to start from.
    pub env: &'a Env,
    /// A folder for the plan's files.
    pub folder: &'a Path,
    /// The session to continue, if any.
    pub resumed: Option<&'a Resumed>,
    /// It replaces any that `args` choose.
    pub mode: Option<Mode>,
    /// It replaces any that `args` choose.
    pub model: Option<&'a str>,
    /// The user's own arguments.
    pub args: &'a [String],
    /// The first prompt. See [`LaunchPlan::has_prompt`].
    pub prompt: Option<&'a str>,
    /// The relay to use instead of the user's own login.
    pub route: Option<&'a Route>,
    /// For a session that is leaving a relay, how it ran before.
    pub back_to: Option<&'a Recalled>,
}

/// What to run. It holds no key of a relay: the caller puts that in [`Relaying::key_variable`].
#[derive(Clone)]
pub struct LaunchPlan {
    /// The arguments after the program's name.
    pub args: Vec<String>,
    /// The whole environment.
    pub env: Env,
    /// Files to write first, with their text.
    pub files: Vec<(PathBuf, &'static str)>,
    /// Symbolic links to make first, each with its target. A target that is missing is to be made a folder.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// The session that it will be in, if that can be told beforehand.
    pub session: Option<String>,
    /// Whether `args` carry the prompt. If not, it must be typed.
    pub has_prompt: bool,
    /// The words that open the session, which come first.
    pub(crate) opening: Vec<String>,
    pub(crate) model: Option<String>,
    set: Vec<&'static str>,
}

impl LaunchPlan {
    pub(crate) fn push<const N: usize>(&mut self, args: [&str; N]) {
        self.args.extend(args.map(str::to_owned));
    }

    pub(crate) fn set(&mut self, name: &'static str, value: &str) {
        self.env.set(name, value);
        self.set.push(name);
    }
}

impl Launcher {
    /// The modes that it has.
    pub fn modes(&self) -> impl Iterator<Item = Mode> {
        self.modes.iter().map(|(mode, _)| *mode)
    }

    /// How `mode` is asked for, as a user would type it.
    pub fn words_for(&self, mode: Mode) -> Option<&'static [&'static str]> {
        self.modes.iter().find(|(known, _)| *known == mode).map(|(_, words)| *words)
    }

    /// Whether it can continue a session.
    pub fn can_resume(&self) -> bool {
        !self.resume.is_empty()
    }

    /// What `transcript` says of how its session last ran.
    pub fn recall(&self, transcript: &Path) -> std::io::Result<Recalled> {
        let mut recalled = Recalled::default();
        if let Some(note) = self.recall {
            Tail::default().follow(transcript, |line| note(line, &mut recalled))?;
        }
        Ok(recalled)
    }
}

impl dyn Engine {
    /// Whether the user's arguments choose a mode.
    pub fn chooses_mode(&self, args: &[String]) -> bool {
        self.program().without(args, self.launcher().mode_flags).len() != args.len()
    }

    /// The model that the user's arguments choose.
    pub fn chosen_model<'a>(&self, args: &'a [String]) -> Option<&'a str> {
        crate::program::values(args, self.launcher().model_flags).last()
    }

    /// The user's arguments, less their choice of a model.
    pub fn without_model(&self, args: &[String]) -> Vec<String> {
        self.program().without(args, self.launcher().model_flags)
    }

    /// Changes `env` as little as will make it lead to `home`.
    pub fn move_home(&self, env: &mut Env, home: &Home) {
        for (name, part) in self.launcher().home_variables {
            let is_right = |env: &Env| part(&self.home(env)) == part(home);
            if !is_right(env) {
                env.remove(&[name]);
            }
            if let Some(value) = part(home).filter(|_| !is_right(env)) {
                env.set(name, value);
            }
        }
    }

    /// Plans a launch, or says why there can be none.
    pub fn plan(&self, request: &Request) -> Result<LaunchPlan, String> {
        let (launcher, program) = (self.launcher(), self.program());
        let (options, operands) =
            request.args.split_at(request.args.iter().take_while(|arg| *arg != "--").count());
        let mut plan = LaunchPlan {
            args: program.without(options, launcher.model_flags),
            env: request.env.clone(),
            files: Vec::new(),
            links: Vec::new(),
            session: None,
            has_prompt: false,
            opening: Vec::new(),
            model: request.model.or(self.chosen_model(options)).map(str::to_owned),
            set: Vec::new(),
        };
        let opens_by_itself = program.chooses_session(options);
        if let Some(Resumed { id, .. }) = request.resumed {
            if !launcher.can_resume() {
                return Err(format!("{} cannot resume a session", self.title()));
            }
            plan.opening = launcher.resume.iter().copied().chain([&**id]).map(str::to_owned).collect();
            plan.session = Some(id.clone());
        } else if let Some(flag) = launcher.preassign.filter(|_| !opens_by_itself) {
            let id = uuid::Uuid::new_v4().to_string();
            (plan.opening, plan.session) = (vec![flag.to_owned(), id.clone()], Some(id));
        }
        if let Some(mode) = request.mode {
            self.set_mode(mode, &mut plan)?;
        }
        if let Some(route) = request.route {
            let relaying = self.relaying()?;
            plan.env.remove(relaying.variables);
            plan.set.push(relaying.key_variable);
            (relaying.apply)(request, route, &mut plan)?;
        }
        (launcher.finish)(request, &mut plan)?;

        if let Some((model, flag)) = plan.model.take().zip(launcher.model_flags.first()) {
            plan.push([flag, &model]);
        }
        plan.args.splice(..0, std::mem::take(&mut plan.opening));
        plan.args.extend_from_slice(operands);
        let is_fresh = request.resumed.is_none() && !opens_by_itself && operands.is_empty();
        if let Some(prompt) = request.prompt.filter(|prompt| is_fresh && suits_an_argument(prompt)) {
            let before = plan.args.len();
            match launcher.prompt {
                FirstPrompt::Operand => plan.push(["--", prompt]),
                FirstPrompt::Flag(flag) => plan.push([&format!("{flag}={prompt}")]),
                FirstPrompt::Word if !prompt.starts_with('-') => plan.push([prompt]),
                FirstPrompt::Word | FirstPrompt::Typed => {}
            }
            plan.has_prompt = plan.args.len() > before;
        }
        if !plan.set.is_empty() {
            plan.env.set(SET_BY_LAUNCH, plan.set.join(" "));
        }
        Ok(plan)
    }

    fn set_mode(&self, mode: Mode, plan: &mut LaunchPlan) -> Result<(), String> {
        let launcher = self.launcher();
        let words = self.mode_words(mode, &plan.env).ok_or_else(|| {
            let known: Vec<String> = launcher.modes().map(|mode| mode.to_string()).collect();
            let instead = match &known[..] {
                [] => "leave the mode out".to_owned(),
                known => format!("choose from {}", known.join(", ")),
            };
            format!("{} has no {mode} mode: {instead}", self.title())
        })?;
        plan.args = self.program().without(&plan.args, launcher.mode_flags);
        for word in words {
            match word.split_once('=').filter(|_| !word.starts_with('-')) {
                Some((name, value)) => plan.set(name, value),
                None => plan.push([word]),
            }
        }
        Ok(())
    }
}

impl Env {
    /// The same without what an agent, or its launch, added for that agent alone.
    pub fn outside_agents(mut self) -> Env {
        let set = self.get(SET_BY_LAUNCH).unwrap_or_default().to_string_lossy().into_owned();
        self.remove(&set.split(' ').chain([SET_BY_LAUNCH]).collect::<Vec<_>>());
        crate::engines().iter().for_each(|engine| self.remove(engine.launcher().own_variables));
        self
    }
}

/// A single word can be taken for a subcommand, even after `--`, and a leading sign for a file or a command.
fn suits_an_argument(prompt: &str) -> bool {
    prompt.len() <= LONGEST_ARGUMENT
        && prompt.contains(char::is_whitespace)
        && !prompt.starts_with(['@', '!', '/'])
}
