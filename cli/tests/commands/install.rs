//! `setup` and `hooks`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::hook::{logged, payload, send};
use crate::sandbox::{PADDOCK, Sandbox, column, engine_names, run};

const SETTINGS: &str = ".claude/settings.json";
/// Everything that is the user's own says `private`.
const USERS_SETTINGS: [&str; 4] = [
    "{\n\t\"env\": {\"KEY\": \"private\"},\n\t\"hooks\": {\n\t\t\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"private\"}]}]\n\t}\n}\n",
    r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"private --state private"}]}]},"env":{"KEY":"private"}}"#,
    "\u{feff}{\r\n  \"hooks\": {},\r\n  \"private\": true\r\n}",
    "{\"private\":1}",
];

fn with_settings(settings: &str) -> Sandbox {
    let sandbox = Sandbox::with_recordings(&engine_names());
    sandbox.write(SETTINGS, settings);
    sandbox
}

fn states(sandbox: &Sandbox, engine: &str) -> Vec<String> {
    column(&sandbox.json(&["hooks", "status", engine]), "state")
}

/// The commands that Claude would run when a session starts.
fn commands(sandbox: &Sandbox) -> Vec<String> {
    let settings: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    let groups = settings["hooks"]["SessionStart"].as_array().unwrap();
    groups.iter().flat_map(|group| column(&group["hooks"], "command")).collect()
}

/// Runs the installed hook as a vendor that clears the environment does.
fn fire(sandbox: &Sandbox) {
    let mut shell = sandbox.program("/bin/sh", &["-c", &commands(sandbox)[0]]);
    send(
        shell.env_clear().env("HOME", sandbox.path("nowhere")),
        payload(sandbox, "SessionStart").to_string(),
    )
    .ok();
}

fn copy_program(sandbox: &Sandbox, to: &str) -> PathBuf {
    let copy = sandbox.path(to);
    fs::create_dir_all(copy.parent().unwrap()).unwrap();
    // A file that this process had open for writing could be busy in a child that another test is starting.
    run(&mut sandbox.program("/bin/cp", &[PADDOCK, copy.to_str().unwrap()])).ok();
    copy
}

#[test]
fn setup_without_a_terminal_needs_yes() {
    let sandbox = with_settings("{}");
    let before = sandbox.vendors_files();
    let refused = sandbox.run(&["setup"]);
    refused.assert_fails(1, &["paddock setup --yes"]);
    assert!(refused.out.contains("~/.claude/settings.json") && refused.out.contains("trust"), "{refused:?}");
    assert!(sandbox.vendors_files() == before);

    let done = sandbox.json(&["setup", "--yes"]);
    let with_hooks = paddock_engines::engines().iter().filter(|engine| engine.hooks().is_some());
    assert_eq!(column(&done, "engine"), with_hooks.map(|engine| engine.name()).collect::<Vec<_>>());
    assert!(column(&done, "file").iter().all(|file| sandbox.read(file).contains("paddock")));
    assert!(sandbox.run(&["setup"]).ok().contains("already installed"));
}

#[test]
fn only_engines_that_are_in_use_or_named_get_hooks() {
    let sandbox = Sandbox::with_recordings(&["pi"]);
    assert_eq!(column(&sandbox.json(&["hooks", "install"]), "engine"), ["pi"]);
    assert!(!sandbox.path(".codex").exists());
    assert_eq!(column(&sandbox.json(&["hooks", "install", "codex"]), "engine"), ["codex"]);
    assert!(sandbox.path(".codex/hooks.json").exists());
    assert_eq!(Sandbox::new().json(&["hooks", "install"]), json!([]));
}

#[test]
fn a_dry_run_changes_nothing_and_shows_none_of_the_users_settings() {
    for settings in USERS_SETTINGS {
        let sandbox = with_settings(settings);
        let preview = |action, state: &str| {
            let before = sandbox.vendors_files();
            let mut command = sandbox.command(&["hooks", action, "--dry-run"]);
            let printed = run(command.env("PADDOCK_HOME", sandbox.state.join(state))).ok();
            assert!(printed.contains("claude: would change"), "{printed}");
            // The temporary folder is under /private on macOS.
            assert!(!printed.replace("/private/", "").contains("private"), "{printed}");
            assert!(sandbox.vendors_files() == before);
            printed
        };
        assert!(preview("install", "").contains("hook claude"));
        sandbox.run(&["hooks", "install"]).ok();
        assert!(preview("install", "moved").contains("moved"));
        assert!(preview("uninstall", "").contains("hook claude"));
    }
}

#[test]
fn uninstalling_gives_back_every_file_byte_for_byte() {
    for settings in USERS_SETTINGS.into_iter().chain(["{}", ""]) {
        let sandbox = with_settings(settings);
        let before = sandbox.vendors_files();
        sandbox.run(&["hooks", "install"]).ok();
        let installed = sandbox.vendors_files();
        assert_ne!(sandbox.read(SETTINGS), settings);
        sandbox.run(&["hooks", "install"]).ok();
        assert!(sandbox.vendors_files() == installed);
        sandbox.run(&["hooks", "uninstall"]).ok();
        assert_eq!(sandbox.read(SETTINGS), settings);
        assert!(sandbox.vendors_files() == before);
    }
}

#[test]
fn settings_that_do_not_parse_are_named_and_untouched_and_cost_no_other_engine() {
    let broken = "{\"env\": {\"KEY\": \"Zq7\"}, \"hooks\": ";
    let sandbox = with_settings(broken);
    for args in [&["hooks", "install"][..], &["setup", "--yes"], &["hooks", "install", "--dry-run"]] {
        let ran = sandbox.run(args);
        ran.assert_fails(1, &[sandbox.path(SETTINGS).to_str().unwrap(), "untouched"]);
        assert!(!format!("{ran:?}").contains("Zq7"), "{ran:?}");
        assert_eq!(sandbox.read(SETTINGS), broken);
    }
    let states = column(&sandbox.json(&["hooks", "status"]), "state");
    assert_eq!(states[..2], ["broken", "untrusted"]);
    assert!(!states.contains(&"missing".to_owned()), "{states:?}");
    let ran = sandbox.run(&["hooks", "uninstall", "--json"]);
    ran.assert_fails(1, &[]);
    assert!(serde_json::from_str::<Value>(&ran.out).unwrap()[0]["error"].is_string(), "{ran:?}");
}

#[test]
fn the_hook_runs_from_any_folder_and_a_reinstall_replaces_it() {
    let sandbox = with_settings("{}").with_state_at("Bob's $state");
    let program = copy_program(&sandbox, "Bob's tools/paddock");
    run(&mut sandbox.program(&program, &["hooks", "install", "claude"])).ok();
    fire(&sandbox);
    assert_eq!(logged(&sandbox).len(), 1);

    fs::remove_file(program).unwrap();
    assert_eq!(states(&sandbox, "claude"), ["outdated"]);
    sandbox.run(&["hooks", "install", "claude"]).ok();
    assert!(commands(&sandbox).len() == 1 && !sandbox.read(SETTINGS).contains("tools"));
    fire(&sandbox);
    assert_eq!(logged(&sandbox).len(), 2);
}

#[test]
fn the_hook_outlives_an_upgrade_of_a_program_linked_from_path() {
    let sandbox = with_settings("{}");
    let link = sandbox.path("bin/paddock");
    fs::create_dir(sandbox.path("bin")).unwrap();
    symlink(copy_program(&sandbox, "Cellar/1.2.3/paddock"), &link).unwrap();
    run(&mut sandbox.program(&link, &["hooks", "install", "claude"])).ok();

    fs::rename(sandbox.path("Cellar/1.2.3"), sandbox.path("Cellar/1.2.4")).unwrap();
    fs::remove_file(&link).unwrap();
    symlink(sandbox.path("Cellar/1.2.4/paddock"), &link).unwrap();
    fire(&sandbox);
    assert_eq!(logged(&sandbox).len(), 1);
}

#[test]
fn every_home_of_an_engine_gets_hooks_and_has_its_own_status() {
    for (engine, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("pi", "PI_CODING_AGENT_DIR", "extensions/paddock.js"),
    ] {
        let sandbox = Sandbox::with_recordings(&[engine]);
        run(sandbox.command(&["hooks", "install", engine]).env(variable, "work")).ok();
        assert!(sandbox.path("work").join(file).exists(), "{engine}");
        let files = column(&sandbox.json(&["hooks", "install"]), "file");
        assert!(files.len() == 2 && files.iter().all(|file| sandbox.path(file).exists()), "{files:?}");
        if engine == "claude" {
            fire(&sandbox);
            assert_eq!(states(&sandbox, engine), ["installed", "working"]);
        }
        sandbox.run(&["hooks", "uninstall"]).ok();
        assert_eq!(states(&sandbox, engine), ["missing", "missing"]);
    }
}

#[test]
fn status_tells_installed_from_working() {
    let sandbox = with_settings("{}");
    assert_eq!(states(&sandbox, "claude"), ["missing"]);
    sandbox.run(&["hooks", "install"]).ok();
    assert_eq!([states(&sandbox, "claude"), states(&sandbox, "codex")], [["installed"], ["untrusted"]]);
    fire(&sandbox);
    assert_eq!(states(&sandbox, "claude"), ["working"]);
    assert_eq!(sandbox.status()["running"], false);
    sandbox.start_daemon();
    assert_eq!(states(&sandbox, "claude"), ["working"]);

    sandbox.write(SETTINGS, sandbox.read(SETTINGS).replacen('{', "{\"disableAllHooks\": true,", 1));
    assert_eq!(states(&sandbox, "claude"), ["disabled"]);
    assert!(sandbox.run(&["hooks", "status"]).ok().contains("remove \"disableAllHooks\""));
}
