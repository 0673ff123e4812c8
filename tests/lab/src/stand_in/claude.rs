//! Claude Code: a transcript, a status file for each process, and command hooks.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

use anyhow::Result;
use serde_json::{Value, json};
use uuid::Uuid;

use super::engine::{Engine, HookCall, Launch, Scene, Vendor, beat, take};
use super::hooks::CommandHooks;
use super::recording::{Channel, Cue, logged_cues, transcript_and_hook_cues};
use super::transcript;

pub static ENGINE: Engine = Engine {
    name: "claude",
    hooks_need_node: false,
    start_screen: "idle-fresh",
    opening: &[r#""event":"SessionStart""#, r#""procStart""#, r#""status":"idle""#],
    preamble: &[r#""type":"mode""#, r#""type":"permission-mode""#],
    closing: &[r#""content":null}"#, r#""event":"SessionEnd""#],
    takes: &[
        take(Scene::Plain, "Say hello", &[beat(1, "idle")]),
        take(Scene::Tool, "Look around", &[beat(1, "working"), beat(1, "idle")]),
        // The second burst is the notification that the dialog is still open.
        take(
            Scene::Approval,
            "Make a marker",
            &[beat(2, "approval"), beat(1, "working-tool"), beat(1, "idle")],
        ),
        take(Scene::Denial, "Make another", &[beat(1, "approval"), beat(1, "denied")]),
        take(Scene::Question, "Ask me", &[beat(1, "question"), beat(1, "idle")]),
        take(Scene::Interrupt, "Take your time", &[beat(1, "working"), beat(1, "interrupted")]),
        take(Scene::Error, "Break please", &[beat(1, "error")]),
    ],
    cues,
    start,
};

fn cues(fixture: &Path, session: &str) -> Result<Vec<Cue>> {
    let mut cues = transcript_and_hook_cues(fixture, session)?;
    cues.extend(logged_cues(&fixture.join("status.jsonl"), Channel::Status)?);
    Ok(cues)
}

struct Claude {
    session: String,
    cwd: String,
    headless: bool,
    transcript: PathBuf,
    last_uuid: Value,
    status_file: PathBuf,
    /// The status file's fields that describe this process; null where it has no such thing.
    identity: [(&'static str, Value); 6],
    hooks: CommandHooks,
}

fn start(launch: &Launch) -> Result<Box<dyn Vendor>> {
    let home = launch.folder("CLAUDE_CONFIG_DIR", ".claude");
    let session = launch.session.clone().unwrap_or_else(|| Uuid::new_v4().to_string());
    let project = launch.cwd.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    fs::create_dir_all(home.join("sessions"))?;
    Ok(Box::new(Claude {
        transcript: home.join(format!("projects/{project}/{session}.jsonl")),
        status_file: home.join(format!("sessions/{}.json", process::id())),
        identity: [
            ("pid", json!(process::id())),
            ("procStart", json!(start_ticks())),
            ("pidDomain", json!(pid_domain())),
            ("tmux", json!(tmux_address())),
            ("entrypoint", json!(entrypoint(launch.headless))),
            ("name", json!(format!("{}-{}", launch.project(), &session[..2]))),
        ],
        hooks: CommandHooks::load(&home.join("settings.json"))?,
        cwd: launch.cwd.clone(),
        headless: launch.headless,
        last_uuid: Value::Null,
        session,
    }))
}

impl Vendor for Claude {
    fn session(&self) -> &str {
        &self.session
    }

    fn store(&mut self, record: &str) -> Result<()> {
        let mut record = transcript::with_field(record, "parentUuid", &self.last_uuid)?;
        if self.headless {
            if record.contains(r#""subtype":"turn_duration""#) {
                return Ok(());
            }
            record = transcript::with_field(&record, "entrypoint", &json!(entrypoint(true)))?;
            record = transcript::with_field(&record, "promptSource", &json!("sdk"))?;
            record = record.replace(r#""origin":{"kind":"human"},"#, "");
        }
        if let Some(uuid) = transcript::field(&record, "uuid")? {
            self.last_uuid = uuid;
        }
        // Claude does not hold its transcript open.
        transcript::append(&mut transcript::open(&self.transcript)?, &record)
    }

    fn hook(&mut self, mut call: HookCall) -> Result<()> {
        call.payload["transcript_path"] = json!(self.transcript);
        let variables = [
            ("CLAUDE_PID", &*process::id().to_string()),
            ("CLAUDE_CODE_SESSION_ID", &self.session),
            ("CLAUDE_PROJECT_DIR", &self.cwd),
            ("CLAUDE_CODE_ENTRYPOINT", entrypoint(self.headless)),
            ("CLAUDECODE", "1"),
        ];
        self.hooks.run(&call, &variables)
    }

    fn pane_title(&self, screen: &str, _: Option<&str>) -> String {
        if screen == "exited" { "" } else { "✳ Claude Code" }.to_owned()
    }

    fn status(&mut self, mut version: Value) -> Result<()> {
        let Some(fields) = version["content"].as_object_mut() else {
            return Ok(fs::remove_file(&self.status_file)?);
        };
        for (key, value) in &self.identity {
            match value {
                Value::Null => fields.remove(*key),
                _ => fields.insert((*key).to_owned(), value.clone()),
            };
        }
        Ok(fs::write(&self.status_file, serde_json::to_string(fields)?)?)
    }
}

fn entrypoint(headless: bool) -> &'static str {
    if headless { "sdk-cli" } else { "cli" }
}

/// Field 22 of `stat`, counted from after the name, which may hold spaces.
fn start_ticks() -> Option<String> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    Some(stat.rsplit_once(')')?.1.split_whitespace().nth(19)?.to_owned())
}

fn pid_domain() -> Option<String> {
    let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
    let machine = fs::read_to_string("/etc/machine-id").unwrap_or_default();
    Some(format!("linux:{:0>32}:{}", machine.trim(), namespace.display()))
}

fn tmux_address() -> Option<String> {
    let pane = env::var("TMUX_PANE").ok()?;
    let format = "#{session_name}:#{window_id}.#{pane_id}";
    let output = Command::new("tmux").args(["display-message", "-p", "-t", &pane, format]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
