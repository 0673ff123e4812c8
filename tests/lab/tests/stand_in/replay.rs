//! The stand-in itself, with no Paddock: the other tests are only as good as its likeness.

use std::fs;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use paddock_lab::stand_in::{ENGINES, Scene};
use paddock_lab::throwaway::{Throwaway, eventually};
use rusqlite::Connection;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::bench::{skip, throwaway};

/// Every transcript line, or every message and part, in the home.
fn stored(throwaway: &Throwaway) -> Result<String> {
    let mut text = String::new();
    for file in WalkDir::new(throwaway.home()) {
        let path = file?.into_path();
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("jsonl") => text += &fs::read_to_string(path)?,
            Some("db") => {
                let rows = "SELECT group_concat(session_id || data, char(10))
                    FROM (SELECT session_id, data FROM message UNION ALL SELECT session_id, data FROM part)";
                text += &Connection::open(path)?.query_row(rows, [], |row| row.get::<_, String>(0))?;
            }
            _ => {}
        }
    }
    Ok(text)
}

#[test]
fn every_scene_is_stored_under_this_runs_prompt_session_and_directory() -> Result<()> {
    for engine in ENGINES {
        let throwaway = throwaway()?;
        let mut agent = throwaway.start("project", &[engine.name])?;
        for scene in Scene::value_variants().iter().filter(|scene| engine.can_play(**scene)) {
            agent.play(&format!("{scene}: Play \"{scene}\""))?;
            assert!(
                stored(&throwaway)?.contains(&format!(r#"Play \"{scene}\""#)),
                "{}: {scene}",
                engine.name
            );
        }
        let text = stored(&throwaway)?;
        assert!(text.contains(&agent.report.session) && text.contains(&*agent.cwd.to_string_lossy()));
        assert!(!text.contains("/home/dev/project"), "{} kept the recorded directory", engine.name);
    }
    Ok(())
}

#[test]
fn an_approval_holds_on_the_recorded_dialog_with_the_answer_unwritten() -> Result<()> {
    let dialogs = [
        ("claude", "Do you want to proceed?", "Marker made."),
        ("codex", "Would you like to run the following command?", "Marker made."),
        ("opencode", "Permission required", "Created."),
        ("pi", "Run it?", "Created."),
    ];
    for (engine, dialog, answer) in dialogs {
        let throwaway = throwaway()?;
        let mut agent = throwaway.start("project", &[engine])?;
        agent.submit("approval: Go")?;
        eventually(|| {
            ensure!(agent.screen()?.contains(dialog), "{engine} shows no dialog");
            Ok(())
        })?;
        let (held, answer) = (stored(&throwaway)?, format!("\"{answer}\""));
        assert!(held.contains("touch approved.txt") && !held.contains(&answer), "{engine} stored {held}");
        while agent.report.in_turn {
            agent.proceed()?;
        }
        assert!(stored(&throwaway)?.contains(&answer), "{engine} did not answer");
    }
    Ok(())
}

#[test]
fn claudes_status_file_follows_the_turn_and_goes_on_exit() -> Result<()> {
    let throwaway = throwaway()?;
    let mut agent = throwaway.start("project", &["claude"])?;
    let file = throwaway.home().join(format!(".claude/sessions/{}.json", agent.report.pid));
    let status = || anyhow::Ok(serde_json::from_str::<Value>(&fs::read_to_string(&file)?)?);
    assert_eq!(status()?["sessionId"], agent.report.session);
    assert_eq!(status()?["status"], "idle");
    agent.submit("approval: Go")?;
    assert_eq!(status()?["waitingFor"], "permission prompt");
    for next in ["busy", "idle"] {
        agent.proceed()?;
        assert_eq!(status()?["status"], next);
    }
    agent.exit()?;
    eventually(|| {
        ensure!(!file.exists(), "the status file is left");
        Ok(())
    })
}

#[test]
fn installed_hooks_hear_of_the_turns_end_with_its_session_and_process() -> Result<()> {
    let command = |pid: &str| {
        let command = format!(r#"{{ echo "{pid}"; cat; }} >heard"#);
        json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}).to_string()
    };
    let module = |export: &str| {
        let note = r#"const note = (session) => writeFileSync("heard", `${process.pid}\n${session}`)"#;
        format!("import {{ writeFileSync }} from 'node:fs'\n{note}\nexport {export}")
    };
    let plugin = "const Note = () => ({
        event: ({ event }) => event.type == 'session.idle' && note(event.properties.sessionID),
    })";
    let extension =
        "default (pi) => pi.on('agent_settled', (_, ctx) => note(ctx.sessionManager.getSessionId()))";
    let installs = [
        ("claude", ".claude", "settings.json", command("$CLAUDE_PID")),
        ("codex", ".codex", "hooks.json", command("$PPID")),
        ("opencode", ".config/opencode/plugins", "note.js", module(plugin)),
        ("pi", ".pi/agent/extensions", "note.js", module(extension)),
    ];
    for (engine, folder, name, text) in installs {
        let throwaway = throwaway()?;
        if name.ends_with(".js") && !throwaway.has_node() {
            skip(&format!("{engine}'s hooks need node"))?;
            continue;
        }
        let folder = throwaway.home().join(folder);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(name), text)?;

        let mut agent = throwaway.start("project", &[engine])?;
        agent.submit("tool: Go")?;
        assert!(!agent.cwd.join("heard").exists(), "{engine} ended its turn early");
        agent.proceed()?;
        let heard = fs::read_to_string(agent.cwd.join("heard"))?;
        assert!(heard.starts_with(&format!("{}\n", agent.report.pid)), "{engine}: {heard}");
        assert!(heard.contains(&agent.report.session), "{engine}: {heard}");
    }
    Ok(())
}
