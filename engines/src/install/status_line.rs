//! Listening to what a vendor gives the user's status-line command, and leaving that command its input.

use super::splice::{Document, member, members};
use super::template::quoted;
use super::{Change, Hooks, InstallError, Setup};
use crate::{Gauge, Home};

const SETTING: &str = "statusLine";
const START: &str = "{ if test -x ";
/// Between our part and the user's, which has lines of its own in case it ends in a comment.
const JOINT: &str = "; else cat; fi; } | (\n";
const END: &str = "\n)";
/// In place of a command, for a user who has none.
const SILENCE: &str = "cat >/dev/null";

/// A status line whose input has readings. Its setting is in the file that holds the engine's hooks.
pub struct StatusLine {
    pub(crate) hooks: &'static Hooks,
    /// The session and the reading in what the command is given.
    pub read: fn(&[u8]) -> Option<(String, Gauge)>,
}

impl StatusLine {
    /// Plans to put Paddock in front of the user's command or, with no `setup`, to take it away.
    pub fn plan(&self, home: &Home, setup: Option<&Setup>) -> Result<Change, InstallError> {
        self.hooks.plan(home, |before| {
            let after = match (before, setup) {
                (None, None) => None,
                _ => Some(self.edited(before.unwrap_or("{}\n"), setup)?),
            };
            Ok((after, None))
        })
    }

    /// The same for the `text` of the file.
    pub fn edited(&self, text: &str, setup: Option<&Setup>) -> Result<String, String> {
        let document = Document::parse(text)?;
        let root = document
            .root
            .as_ref()
            .filter(|root| root.as_object().is_some())
            .ok_or("it holds no JSON object")?;
        let setting = member(root, SETTING);
        let command = setting.and_then(|(_, setting)| member(setting, "command")).map(|(_, command)| command);
        let written = command.and_then(|command| command.as_string_lit()).map(|text| &*text.value);
        let users = written.map(|written| {
            let inner =
                written.strip_prefix(START).and_then(|rest| rest.split_once(JOINT)?.1.strip_suffix(END));
            inner.unwrap_or(written)
        });
        let wanted = setup.map(|setup| self.chained(setup, users.unwrap_or(SILENCE))).transpose()?;
        Ok(match (setting, command.zip(users), wanted) {
            (None, _, Some(wanted)) => document.append(
                root,
                Some(SETTING),
                &serde_json::json!({"type": "command", "command": wanted}),
            ),
            (Some(_), None, Some(_)) => return Err(format!("its \"{SETTING}\" has no command")),
            (Some((index, setting)), Some((_, SILENCE)), None) if members(setting).len() == 2 => {
                document.remove(root, index)
            }
            (_, Some((command, users)), wanted) if Some(wanted.as_deref().unwrap_or(users)) != written => {
                document.replace(command, &wanted.as_deref().unwrap_or(users))
            }
            _ => text.to_owned(),
        })
    }

    /// If Paddock is removed, the user's command goes on working.
    fn chained(&self, setup: &Setup, users: &str) -> Result<String, String> {
        let (program, state, engine) = (quoted(&setup.program)?, quoted(&setup.state)?, self.hooks.engine);
        Ok(format!(
            "{START}{program}; then {program} hook {engine} --status-line --state {state}{JOINT}{users}{END}"
        ))
    }
}
