//! Pi: a transcript, and extensions. Its only dialogs are those that an extension opens.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use uuid::Uuid;

use super::engine::{Engine, HookCall, Launch, Scene, Vendor, beat, take};
use super::hooks::ModuleHost;
use super::recording::transcript_and_hook_cues;
use super::transcript;

pub static ENGINE: Engine = Engine {
    name: "pi",
    hooks_need_node: true,
    start_screen: "start",
    opening: &[r#""event":"session_start""#],
    preamble: &[
        r#""type":"session""#,
        r#""type":"model_change""#,
        r#""type":"thinking_level_change""#,
        r#""message":{"role":"system""#,
    ],
    closing: &[r#""event":"session_shutdown""#],
    takes: &[
        take(Scene::Plain, "Say hello", &[beat(1, "idle")]),
        take(Scene::Tool, "Look around", &[beat(1, "working"), beat(1, "idle")]),
        take(Scene::Approval, "Make a file", &[beat(1, "extension-dialog"), beat(1, "idle")]),
        take(Scene::Denial, "Make another", &[beat(1, "extension-dialog"), beat(1, "idle")]),
        take(Scene::Interrupt, "Take your time", &[beat(1, "working"), beat(1, "interrupted")]),
        take(Scene::Error, "Break the API", &[beat(1, "error")]),
    ],
    cues: transcript_and_hook_cues,
    start,
};

struct Pi {
    session: String,
    project: String,
    transcript: PathBuf,
    last_id: Value,
    extensions: Option<ModuleHost>,
}

fn start(launch: &Launch) -> Result<Box<dyn Vendor>> {
    let home = launch.folder("PI_CODING_AGENT_DIR", ".pi/agent");
    // Pi makes it at once, and a program called `pi` with no such home is taken for another.
    std::fs::create_dir_all(&home)?;
    let session = Uuid::now_v7().to_string();
    let folder = launch.cwd.trim_start_matches('/').replace(['/', '\\', ':'], "-");
    let time = format!("{:.3}", launch.started).replace([':', '.'], "-");
    Ok(Box::new(Pi {
        project: launch.project(),
        transcript: home.join(format!("sessions/--{folder}--/{time}_{session}.jsonl")),
        last_id: Value::Null,
        extensions: ModuleHost::start(ENGINE.name, &home.join("extensions"))?,
        session,
    }))
}

impl Vendor for Pi {
    fn session(&self) -> &str {
        &self.session
    }

    fn store(&mut self, record: &str) -> Result<()> {
        let record = transcript::with_field(record, "parentId", &self.last_id)?;
        // The header's id is the session's, and is nobody's parent.
        if let Some(id) = transcript::field(&record, "id")?.filter(|id| *id != self.session) {
            self.last_id = id;
        }
        transcript::append(&mut transcript::open(&self.transcript)?, &record)
    }

    fn hook(&mut self, mut call: HookCall) -> Result<()> {
        call.payload["ctx"]["sessionFile"] = json!(self.transcript);
        self.extensions.as_mut().map_or(Ok(()), |extensions| extensions.call(&call))
    }

    fn pane_title(&self, _: &str, _: Option<&str>) -> String {
        format!("π - {}", self.project)
    }
}
