//! Each shape of template, on made-up engines. The conformance suite covers the registered ones.

use std::process::Command;

use serde_json::{Value, json};

use super::*;

const MADE_UP: Hooks = Hooks { engine: "x", file: "hooks.json", ..Hooks::ENTRIES };
const FLAT: Hooks = Hooks {
    template: r#"{"version": 1, "hooks": {"stop": [{"bash": "{{command with event}}", "timeoutSec": 3}]}}"#,
    reply: "{}",
    ..MADE_UP
};
const YAML: Hooks = Hooks {
    file: "config.yaml",
    template: "hooks:\n  start:\n    - command: \"{{command without shell}}\"\n      timeout: 3\n  \
               stop:\n    - command: \"{{command without shell}}\"\n      timeout: 3\n",
    ..MADE_UP
};

struct Trial {
    hooks: Hooks,
    home: Home,
    setup: Setup,
    receipt: Receipt,
    _folder: tempfile::TempDir,
}

impl Trial {
    fn over(hooks: Hooks, before: Option<&str>) -> Trial {
        let folder = tempfile::tempdir().unwrap();
        let (home, ours) = (Home::single(folder.path().to_owned()), folder.path().join(r#"Ann's "$x" \ é"#));
        let setup = Setup { program: ours.join("paddock"), state: ours.join("state"), version: None };
        before.inspect(|text| fs::write(hooks.file(&home), text).unwrap());
        Trial { hooks, home, setup, receipt: Receipt::default(), _folder: folder }
    }

    fn install(&mut self) -> Result<String, InstallError> {
        let change = self.hooks.install(&self.home, &self.setup)?;
        change.apply()?;
        assert!(self.hooks.install(&self.home, &self.setup)?.is_empty(), "{change:?}");
        self.receipt = change.receipt.unwrap_or(self.receipt.clone());
        Ok(change.after.unwrap())
    }

    fn rewrite(&self, text: &str) {
        fs::write(self.hooks.file(&self.home), text).unwrap();
    }

    fn uninstalled(&self) -> Option<String> {
        self.hooks.uninstall(&self.home, &self.receipt).unwrap().after
    }

    /// What `words` print with Paddock gone, and then with `echo` in its place.
    fn outputs(&self, words: &[String]) -> [String; 2] {
        let run =
            || String::from_utf8(Command::new(&words[0]).args(&words[1..]).output().unwrap().stdout).unwrap();
        let gone = run();
        fs::create_dir_all(self.setup.program.parent().unwrap()).unwrap();
        os::unix::fs::symlink("/bin/echo", &self.setup.program).unwrap();
        [gone, run()]
    }
}

#[test]
fn flat_entries_go_beside_the_users_with_the_member_that_the_vendor_requires() {
    let theirs = r#"{"hooks": {"stop": [{"bash": "say done"}]}}"#;
    for before in [None, Some("{}"), Some(r#"{"a": 1}"#), Some(r#"{"version": 1}"#), Some(theirs)] {
        let mut trial = Trial::over(FLAT, before);
        let after: Value = serde_json::from_str(&trial.install().unwrap()).unwrap();
        let entries = after["hooks"]["stop"].as_array().unwrap();
        assert_eq!(entries.len(), 1 + usize::from(before == Some(theirs)));
        assert_eq!((&after["version"], &entries.last().unwrap()["timeoutSec"]), (&json!(1), &json!(3)));
        assert_eq!(trial.uninstalled().as_deref(), before);
    }
}

#[test]
fn a_required_member_stays_for_settings_that_came_after_it() {
    let mut trial = Trial::over(FLAT, None);
    let after = trial.install().unwrap();
    trial.rewrite(&after.replacen('{', r#"{"model": "m","#, 1));
    let left: Value = serde_json::from_str(&trial.uninstalled().unwrap()).unwrap();
    assert_eq!(left, json!({"model": "m", "version": 1}));
}

#[test]
fn a_table_of_our_own_leaves_the_others_alone() {
    let template = r#"{"paddock": {"Stop": [{"command": "{{command}}", "timeout": 3000}]}}"#;
    let before = r#"{"mine": {"Stop": []}}"#;
    let mut trial = Trial::over(Hooks { template, ..MADE_UP }, Some(before));
    let after: Value = serde_json::from_str(&trial.install().unwrap()).unwrap();
    assert_eq!(
        (&after["mine"], &after["paddock"]["Stop"][0]["timeout"]),
        (&json!({"Stop": []}), &json!(3000))
    );
    assert_eq!(trial.uninstalled().as_deref(), Some(before));
}

#[test]
fn a_command_names_its_event_and_gives_the_neutral_reply_once_paddock_is_gone() {
    let mut trial = Trial::over(FLAT, None);
    let command = FLAT.handlers(&trial.install().unwrap()).remove(0).command;
    let run = format!("hook x --state {} --event stop\n", trial.setup.state.display());
    assert_eq!(trial.outputs(&["/bin/sh".into(), "-c".into(), command]), ["{}\n", &run]);
    assert_eq!(FLAT.hear(b"not JSON", &Env::default()).reply, "{}");
}

#[test]
fn a_command_for_a_vendor_with_no_shell_brings_its_own() {
    let mut trial = Trial::over(YAML, None);
    let command = YAML.handlers(&trial.install().unwrap()).remove(0).command;
    let run = format!("hook x --state {}\n", trial.setup.state.display());
    assert_eq!(trial.outputs(&shlex::split(&command).unwrap()), ["", &run]);
}

#[test]
fn yaml_of_any_layout_comes_back_byte_for_byte() {
    let layouts = [
        "",
        "# Later\n",
        "model: m",
        "model:\n  note: |\n    hooks: no\n\n# The end\n",
        "hooks:\nmodel: m\n",
        "hooks: {} # None yet\nmodel: m\n",
        "model: m\nhooks: null",
        "hooks:\n    other:\n        - command: a\nmodel: é\n",
        "hooks:\n  stop: []\n  start:\n",
        "hooks:\n  # Mine\n  stop:\n  - command: a # Loud\n    timeout: 5\n  - {command: b}\nmodel: m\n",
    ];
    let both_endings = layouts.iter().flat_map(|text| [text.to_string(), text.replace('\n', "\r\n")]);
    for before in both_endings.map(Some).chain([None]) {
        let mut trial = Trial::over(YAML, before.as_deref());
        let after = trial.install().unwrap_or_else(|error| panic!("{before:?}: {error}"));
        assert_eq!(YAML.handlers(&after).len(), 2, "{after}");
        trial.setup.program = "/moved/paddock".into();
        let moved = YAML.handlers(&trial.install().unwrap());
        assert!(moved.len() == 2 && moved.iter().all(|handler| handler.command.contains("/moved/")));
        assert_eq!(trial.uninstalled(), before, "{after}");
    }
}

/// As PyYAML writes it: long lines folded, and lists not indented.
#[test]
fn yaml_that_the_vendor_has_written_anew_is_still_current_and_still_comes_out() {
    let mut trial = Trial::over(YAML, None);
    (trial.setup.program, trial.setup.state) = ("/bin/paddock".into(), "/state".into());
    let entry = "  - command: /bin/sh -c 'test -x \"$0\" && exec \"$0\" \"$@\" || true' /bin/paddock hook\n      \
                 x --state /state\n    timeout: 3\n";
    let text = format!("hooks:\n  start:\n{entry}  stop:\n{entry}  - command: a\nmodel: m\n");
    trial.rewrite(&text);
    assert_eq!(trial.install().unwrap(), text);
    assert_eq!(trial.uninstalled().unwrap(), "hooks:\n  stop:\n  - command: a\nmodel: m\n");
}

#[test]
fn yaml_with_no_safe_place_for_hooks_is_refused() {
    let texts = [
        "a: [1",
        "- a\n",
        "{a: 1}",
        "hooks: off\n",
        "hooks: {a: []}\n",
        "hooks:\n  stop: [a]\n",
        "a: 1\n---\nb: 2\n",
        "a: 1\n...\n",
    ];
    for text in texts {
        assert!(Trial::over(YAML, Some(text)).install().is_err(), "{text}");
    }
}

#[test]
fn a_plugin_gets_the_shared_log_writer_in_place_of_its_import() {
    let template = format!("{PLUGIN_MARK}\n{LOG_IMPORT}log({{ event: \"{{{{data}}}}\" }})\n").leak();
    let mut trial = Trial::over(Hooks::plugin("x", "plugin.mjs", template, None), None);
    assert!(!trial.install().unwrap().contains("../common"));
    // The conformance suite says when Node is missing.
    if Command::new("node").arg(trial.hooks.file(&trial.home)).status().is_ok() {
        let day = fs::read_dir(trial.setup.state.join("hooks")).unwrap().next().unwrap().unwrap().path();
        let line: HookLine = serde_json::from_slice(&fs::read(day).unwrap()).unwrap();
        assert_eq!((&*line.engine, Path::new(&line.event)), ("x", &*trial.home.data));
    }
}
