//! Gemini's hooks, which have Claude's format and other names. None marks a denial or an interrupt.

use std::path::Path;

use serde::Deserialize;

use crate::install::{Call, parse_settings};
use crate::json::Text;
use crate::vendors::command_hook::Payload;
use crate::vendors::genai::TOOLS;
use crate::{Heard, Hooks, Key, Obstacle, Signal, WaitingFor};

pub(super) static HOOKS: Hooks = Hooks {
    engine: super::NAME,
    file: "settings.json",
    template: include_str!("../../../templates/gemini/settings.json"),
    notice: Some("Gemini CLI runs no hooks in a folder that it does not trust."),
    obstacle,
    hear,
    ..Hooks::ENTRIES
};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Further<'a> {
    /// A dialog's details, or a tool's input.
    #[serde(alias = "tool_input")]
    details: Subject<'a>,
    prompt_response: Text<'a>,
    source: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Subject<'a> {
    r#type: Text<'a>,
    command: Text<'a>,
    #[serde(alias = "filePath")]
    file_path: Text<'a>,
}

impl Subject<'_> {
    /// A dialog names no call, and has the whole path of a file that the call may give in part.
    fn id(&self) -> String {
        Key::of(&*self.command).child(self.file_path.rsplit('/').next().unwrap_or_default()).to_string()
    }
}

fn hear(call: &Call) -> Heard {
    let Further { details, prompt_response, source } =
        serde_json::from_slice(call.payload).unwrap_or_default();
    let meaning = |payload: &Payload| match payload.event {
        "BeforeAgent" => Some(Signal::TurnStarted),
        "Notification" if payload.notification_type == Some("ToolPermission") => {
            let needs =
                if &*details.r#type == "ask_user" { WaitingFor::Question } else { WaitingFor::Approval };
            Some(Signal::Asked { id: Some(details.id()), needs })
        }
        "AfterTool" => Some(Signal::Answered { id: details.id() }),
        // It follows a failure too, and the record of that comes after it.
        "AfterAgent" if &*prompt_response == "[no response text]" => None,
        "AfterAgent" => Some(Signal::Settled { outcome: None }),
        // On resume it comes before the history is loaded, and a prompt sent by then would be lost.
        "SessionStart" if &*source != "resume" => Some(Signal::Ready),
        // A signal gives the same reason as `/quit`.
        "SessionEnd" => Some(Signal::Closed),
        _ => None,
    };
    Payload::read(call, &TOOLS).map(|payload| payload.line(meaning)).into()
}

fn obstacle(_: &Path, settings: &str) -> Option<Obstacle> {
    #[derive(Deserialize)]
    struct Settings {
        #[serde(rename = "hooksConfig")]
        switches: Switches,
    }
    #[derive(Deserialize)]
    struct Switches {
        enabled: Option<bool>,
        #[serde(default)]
        disabled: Vec<String>,
    }
    let Switches { enabled, disabled } = parse_settings::<Settings>(settings)?.switches;
    if enabled == Some(false) {
        return Some(Obstacle::Disabled("remove \"enabled\" from \"hooksConfig\" in the file"));
    }
    let is_ours = disabled.iter().any(|name| name == "paddock");
    is_ours.then_some(Obstacle::Disabled("run `/hooks enable paddock` in Gemini CLI"))
}
