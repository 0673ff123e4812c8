//! Starting a new agent: the user's choices, over a profile, over the config.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use paddock_engines::{Engine, Home, Mode, Outcome, Time, engines};

use super::launch::{Identity, callers_site};
use super::prepare::{Recipe, costs, find_program};
use super::prompt::Prompt;
use super::revival::at_most;
use super::{Control, worktrees};
use crate::config::Profile;
use crate::folders::real_path;
use crate::observe::{Agent, Amendment, Known, Launch, name_from};
use crate::store::History;
use crate::ui;

/// How long a usage limit is taken to last when the vendor names no time.
const UNDATED_LIMIT: Duration = Duration::from_secs(15 * 60);
/// The engine that was last used within this long is the default.
const RECENT: Duration = Duration::from_secs(30 * 24 * 3600);

/// What the user said of how the agent is to run.
#[derive(Clone, Default)]
pub struct Choices {
    /// An engine or a profile.
    pub engine: Option<String>,
    pub mode: Option<Mode>,
    /// The freest mode that it may have.
    pub ceiling: Option<Mode>,
    pub model: Option<String>,
    pub relay: Option<String>,
    pub via: Vec<String>,
    pub args: Vec<String>,
}

/// What the user said of where, and on what, it is to work.
pub struct Wish<'a> {
    pub name: Option<&'a str>,
    /// What to call it otherwise, with a number if need be.
    pub stem: Option<&'a str>,
    pub cwd: PathBuf,
    pub prompt: Option<&'a Prompt>,
    /// It is to have a worktree, perhaps on a certain branch.
    pub worktree: Option<Option<&'a str>>,
    pub base: Option<&'a str>,
}

impl Control {
    pub fn is_engine_or_profile(&self, name: &str) -> bool {
        self.config.profiles.contains_key(name) || paddock_engines::engine(name).is_some()
    }

    /// `before_start` runs once nothing more can be refused.
    pub fn launch(
        &self,
        choices: &Choices,
        wish: &Wish,
        before_start: impl FnOnce(&'static dyn Engine, &Home) -> Result<()>,
    ) -> Result<Known> {
        let site = callers_site()?;
        let mut recipe = self.usable_recipe(choices, &real_path(&wish.cwd))?;
        let mut prepared = self.prepare(&recipe, wish.prompt)?;
        if let Some(name) = wish.name {
            let has_it = |known: &Known| known.agent.is_live() && known.agent.name == name;
            ensure!(
                !self.agents()?.iter().any(has_it),
                "an agent is already called \"{name}\": choose another name"
            );
        }
        before_start(recipe.engine, &prepared.home)?;
        costs(recipe.engine, &recipe.launch, false).into_iter().for_each(ui::hint);

        let after_folder = || name_from(&recipe.cwd.file_name()?.to_string_lossy());
        let suggested =
            wish.prompt.and_then(Prompt::name).or_else(|| name_from(wish.worktree??)).or_else(after_folder);
        let name = wish.name.or(wish.stem).or(suggested.as_deref()).unwrap_or(recipe.engine.name());
        let settings = &self.config.worktrees;
        let wanted =
            |branch| worktrees::Wanted { from: &recipe.cwd, name, branch, base: wish.base, settings };
        let worktree = wish.worktree.map(|branch| worktrees::create(&wanted(branch))).transpose()?;
        let mut start = || {
            if let Some(worktree) = &worktree {
                recipe.cwd = worktree.place_of(&recipe.cwd);
                prepared = self.prepare(&recipe, wish.prompt)?;
            }
            let identity = Identity { name, is_named: wish.name.is_some(), replaces: None };
            let started = self.start(&prepared, &site, &identity, wish.prompt)?;
            started.map_err(|wreck| self.clear_away(*wreck, Amendment::Abandon))
        };
        let known = start().inspect_err(|_| drop(worktree.map(worktrees::Worktree::discard)))?;
        self.post_minder(&known.agent)?;
        match wish.prompt.filter(|_| !prepared.has_prompt) {
            Some(prompt) => self.type_first_prompt(known, prompt),
            None => Ok(known),
        }
    }

    /// The recipe for the choices or, while its engine is missing or at its limit, for the profile's fallback.
    fn usable_recipe(&self, choices: &Choices, cwd: &Path) -> Result<Recipe> {
        let mut recipe = self.recipe(choices, cwd)?;
        let fallback_of =
            |recipe: &Recipe| self.config.profiles.get(recipe.launch.profile.as_ref()?)?.fallback.clone();
        while let Some(fallback) = fallback_of(&recipe) {
            let trouble =
                match find_program(recipe.engine, &recipe.launch.via, &recipe.env.clone().within(cwd)) {
                    None => "is not installed",
                    Some(_) if self.is_at_limit(&recipe)? => "is at its usage limit",
                    Some(_) => break,
                };
            ui::hint(&format!("{} {trouble}, so the profile \"{fallback}\" is used.", recipe.engine.title()));
            // A model, a launcher and arguments are for one engine.
            recipe = self.recipe(
                &Choices {
                    engine: Some(fallback),
                    mode: choices.mode,
                    ceiling: choices.ceiling,
                    ..Choices::default()
                },
                cwd,
            )?;
        }
        Ok(recipe)
    }

    pub(super) fn recipe(&self, choices: &Choices, cwd: &Path) -> Result<Recipe> {
        let named =
            choices.engine.as_deref().or_else(|| engine_in(&choices.via)).or(self.config.engine.as_deref());
        let profile = named.and_then(|name| self.config.profiles.get_key_value(name));
        let engine = match (profile, named) {
            (Some((_, profile)), _) => profile.engine,
            (None, Some(name)) => crate::homes::engine_named(name)?,
            (None, None) => self.usual_engine()?,
        };
        let bare = Profile::of(engine);
        let (name, profile) = profile.map_or((None, &bare), |(name, profile)| (Some(name.clone()), profile));
        let args = [&profile.args[..], &choices.args].concat();
        let asked = choices.mode.or(profile.mode.filter(|_| !engine.chooses_mode(&choices.args)));
        let mode = asked.or((!engine.chooses_mode(&args)).then(|| self.config.mode.unwrap_or(Mode::Auto)));
        let relay = choices.relay.clone().or(profile.relay.clone());
        let in_args = engine.chosen_model(&choices.args).map(str::to_owned);
        let model = choices.model.clone().or(in_args).or(profile.model.clone());
        // A model that was named together with the relay is the relay's.
        let is_relays = choices.model.is_some() || choices.relay.is_none();
        let (relay_model, model) = if relay.is_some() && is_relays { (model, None) } else { (None, model) };
        let mut via = if choices.via.is_empty() { profile.via.clone() } else { choices.via.clone() };
        if let Some(launcher) = via.first_mut().filter(|launcher| launcher.contains('/')) {
            *launcher = self.env.resolve(Path::new(launcher)).to_string_lossy().into_owned();
        }
        let ceiling = choices.ceiling.filter(|ceiling| *ceiling < mode.unwrap_or(Mode::Bypass));
        let mode = ceiling.map_or(mode, |ceiling| {
            if ceiling == Mode::Auto { Some(ceiling) } else { at_most(engine, ceiling) }
        });
        // An engine with no auto mode starts in its normal one.
        let mode = mode.filter(|mode| *mode != Mode::Auto || engine.launcher().words_for(*mode).is_some());
        let launch =
            Launch { profile: name, mode, model, args, via, relay, relay_model, ..Launch::default() };
        Ok(Recipe {
            engine,
            cwd: cwd.to_owned(),
            env: self.agent_env(&launch)?,
            launch,
            resumed: None,
            back_to: None,
        })
    }

    /// The only engine that is installed, or the one that was last used.
    fn usual_engine(&self) -> Result<&'static dyn Engine> {
        let is_installed = |engine: &&'static dyn Engine| {
            find_program(*engine, &[], &self.env).is_some_and(|file| engine.is_installed_as(&file, &self.env))
        };
        let installed: Vec<&'static dyn Engine> = engines().iter().copied().filter(is_installed).collect();
        match installed[..] {
            [] => bail!("no engine is installed: `paddock engines` lists those that Paddock knows"),
            [only] => return Ok(only),
            _ => {}
        }
        let sessions = History::open(&self.folders)?.sessions(Time::now().minus(RECENT))?;
        let last = sessions
            .iter()
            .find_map(|session| installed.iter().find(|engine| engine.name() == session.engine));
        last.copied().with_context(|| {
            let names: Vec<&str> = installed.iter().map(|engine| engine.name()).collect();
            format!("name an engine ({}), or set `engine` in the config", names.join(", "))
        })
    }

    /// Whether the latest turn on the recipe's account ran into a limit that still holds.
    fn is_at_limit(&self, recipe: &Recipe) -> Result<bool> {
        let (home, now) = (recipe.engine.home(&recipe.env), Time::now());
        let is_alike = |agent: &Agent| {
            (&*agent.engine, &agent.launch.relay) == (recipe.engine.name(), &recipe.launch.relay)
                && agent.vendor_home() == home
                && (agent.limit().is_some() || agent.outcome() == Some(Outcome::Completed))
        };
        let alike = self.agents()?.into_iter().map(|known| known.agent).filter(is_alike);
        let limit = alike.max_by_key(|agent| agent.status.turn_at).and_then(|agent| agent.limit());
        Ok(limit
            .is_some_and(|limit| limit.resets_at.map_or(now.since(limit.at) < UNDATED_LIMIT, |at| at > now)))
    }
}

/// The one engine that the words of a launcher name.
fn engine_in(via: &[String]) -> Option<&'static str> {
    let last_parts = || via.iter().filter_map(|word| word.rsplit('/').next());
    let is_named =
        |name: &str| last_parts().flat_map(|part| part.split(['-', '_', '.', '@'])).any(|part| part == name);
    let mut named =
        engines().iter().filter(|engine| is_named(engine.name()) || is_named(engine.program().name));
    named.next().filter(|_| named.next().is_none()).map(|engine| engine.name())
}
