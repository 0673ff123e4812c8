//! The engine that OpenCode and its forks all are, each under its own names.

use std::marker::PhantomData;
use std::path::Path;

use super::{screen, transcript};
use crate::launch::Aim;
use crate::read::sqlite;
use crate::{Engine, Env, Feature, Home, Hooks, Launcher, Program, Reader, Root, Signs, Transcripts};

/// What sets one member of the family apart.
pub(crate) trait Edition: Sync + 'static {
    /// Also the name of its folders and its database.
    const NAME: &str;
    const TITLE: &str;
    const TESTED_WITH: &str;
    /// What comes before a session's title in the pane's, and what ends one that was cut.
    const PANE_TITLE: (&str, &str);
    const DATABASE_VARIABLE: &str;
    /// The variable that holds a layer of settings above the user's and the project's.
    const OVERLAY: &str;
    /// The settings that make it ask before edits and commands, and before commands alone.
    const ASKING: [&str; 2];
    const OWN_VARIABLES: &[&str];
    /// SQL for the messages of session `?1`, where the `message` table alone will not do. It may use `event`.
    const MESSAGES: Option<&str> = None;
    const PROGRAM: &Program;
    const HOOKS: &Hooks;
    const LAUNCHER: &Launcher;
}

pub(crate) struct Family<E>(PhantomData<E>);

impl<E: Edition> Family<E> {
    pub const ENGINE: Self = Family(PhantomData);

    fn database() -> String {
        format!("{}.db", E::NAME)
    }
}

impl<E: Edition> Engine for Family<E> {
    fn name(&self) -> &'static str {
        E::NAME
    }

    fn title(&self) -> &'static str {
        E::TITLE
    }

    fn tested_with(&self) -> Option<&'static str> {
        Some(E::TESTED_WITH)
    }

    fn features(&self) -> &'static [Feature] {
        Feature::ALL
    }

    /// A home's `data` is the database itself.
    fn home(&self, env: &Env) -> Home {
        let folder =
            |variable, usual| env.path(variable).unwrap_or_else(|| env.user_home().join(usual)).join(E::NAME);
        let database =
            env.get(E::DATABASE_VARIABLE).map_or_else(|| Self::database().into(), ToOwned::to_owned);
        Home {
            config: folder("XDG_CONFIG_HOME", ".config"),
            data: folder("XDG_DATA_HOME", ".local/share").join(database),
        }
    }

    fn home_at(&self, folder: &Path, env: &Env) -> Home {
        let is_database = folder.extension().is_some_and(|extension| extension == "db");
        let data = if is_database { folder.to_owned() } else { folder.join(Self::database()) };
        Home { data, ..self.home(env) }
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Self::ENGINE
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(E::HOOKS)
    }

    fn program(&self) -> &'static Program {
        E::PROGRAM
    }

    fn aim(&self) -> Option<Aim> {
        Some(super::launch::aim::<E>)
    }

    fn launcher(&self) -> &'static Launcher {
        E::LAUNCHER
    }

    fn signs(&self) -> &'static Signs {
        &screen::SIGNS
    }

    fn shows_title(&self, pane_title: &str, session_title: &str) -> bool {
        let (prefix, ellipsis) = E::PANE_TITLE;
        pane_title.strip_prefix(prefix).is_some_and(|shown| match shown.strip_suffix(ellipsis) {
            Some(start) => session_title.starts_with(start),
            None => shown == session_title,
        })
    }
}

impl<E: Edition> Transcripts for Family<E> {
    fn version(&self) -> u32 {
        2
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        home.data
            .parent()
            .map(|folder| Root { path: folder.to_owned(), recursive: false })
            .into_iter()
            .collect()
    }

    fn open(&self, home: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        sqlite::reader::<transcript::Rows<E>>(&home.data, path)
    }
}
