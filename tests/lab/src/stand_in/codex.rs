//! Codex as it runs with `--no-daemon`: a rollout, a lock on the thread, and command hooks.
//! The stand-in takes every installed hook as trusted.

use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;
use uuid::Uuid;

use super::engine::{Engine, HookCall, Launch, Scene, Vendor, beat, take};
use super::hooks::CommandHooks;
use super::recording::transcript_and_hook_cues;
use super::transcript;

pub static ENGINE: Engine = Engine {
    name: "codex",
    hooks_need_node: false,
    start_screen: "idle-fresh",
    opening: &[],
    preamble: &[r#""type":"session_meta""#, r#""event":"SessionStart""#],
    closing: &[r#""event":"SessionEnd""#],
    takes: &[
        take(Scene::Plain, "Say hello", &[beat(1, "idle")]),
        take(Scene::Tool, "Look around", &[beat(1, "working"), beat(1, "idle")]),
        // Only the screen shows that an approval was granted.
        take(
            Scene::Approval,
            "Make a marker",
            &[beat(1, "approval"), beat(0, "working-tool"), beat(1, "idle")],
        ),
        take(Scene::Denial, "Make another", &[beat(1, "approval"), beat(1, "denied")]),
        take(Scene::Question, "Ask me", &[beat(1, "question"), beat(1, "idle")]),
        take(Scene::Interrupt, "Take your time", &[beat(1, "working"), beat(1, "interrupted")]),
        take(Scene::Error, "Break please", &[beat(1, "error")]),
    ],
    cues: transcript_and_hook_cues,
    start,
};

struct Codex {
    session: String,
    project: String,
    home: PathBuf,
    rollout_path: PathBuf,
    /// Held open from the first prompt on.
    rollout: Option<File>,
    ordinal: u64,
    hooks: CommandHooks,
    _thread_lock: File,
}

fn start(launch: &Launch) -> Result<Box<dyn Vendor>> {
    let home = launch.folder("CODEX_HOME", ".codex");
    let session = Uuid::now_v7().to_string();
    let stem = launch.started.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S");
    let thread_lock = transcript::open(&home.join(format!("thread-writer-locks/{session}.lock")))?;
    thread_lock.lock()?;
    Ok(Box::new(Codex {
        project: launch.project(),
        rollout_path: home.join(format!("sessions/{stem}-{session}.jsonl")),
        rollout: None,
        ordinal: 0,
        hooks: CommandHooks::load(&home.join("hooks.json"))?,
        _thread_lock: thread_lock,
        session,
        home,
    }))
}

impl Vendor for Codex {
    fn session(&self) -> &str {
        &self.session
    }

    fn store(&mut self, record: &str) -> Result<()> {
        // The recording ran on the shared daemon, which calls itself this.
        let record = record.replace(r#""source":"vscode""#, r#""source":"cli""#);
        let record = transcript::with_field(&record, "ordinal", &json!(self.ordinal))?;
        self.ordinal += 1;
        let rollout = match &mut self.rollout {
            Some(rollout) => rollout,
            unopened => unopened.insert(transcript::open(&self.rollout_path)?),
        };
        transcript::append(rollout, &record)
    }

    fn hook(&mut self, mut call: HookCall) -> Result<()> {
        call.payload["transcript_path"] = json!(self.rollout_path);
        self.hooks.run(&call, &[])
    }

    fn pane_title(&self, screen: &str, session_title: Option<&str>) -> String {
        let sign = match screen {
            "exited" => return String::new(),
            "working" | "working-tool" => "⠸ ",
            "approval" | "question" => "[ ! ] Action Required | ",
            _ => "",
        };
        let title = session_title.map(|title| format!("{title} | ")).unwrap_or_default();
        format!("{sign}{title}{}", self.project)
    }

    fn name_session(&mut self, title: &str) -> Result<()> {
        let entry = json!({"id": self.session, "thread_name": title, "updated_at": Timestamp::now()});
        transcript::append(&mut transcript::open(&self.home.join("session_index.jsonl"))?, &entry.to_string())
    }
}
