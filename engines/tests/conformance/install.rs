//! Installing hooks in a home, and taking them out.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use paddock_engines::{Change, Env, Handler, Hooks, InstallError, Obstacle, Receipt, Setup, engines};
use semver::Version;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::fixture::{Scratch, write};

/// A home, and the hooks that are or will be in it.
pub struct Installed {
    pub scratch: Scratch,
    pub hooks: &'static Hooks,
    pub receipt: Receipt,
}

impl Installed {
    fn not_yet(name: &str, before: Option<&str>) -> Installed {
        let scratch = Scratch::new(name);
        let home = Installed { hooks: scratch.engine.hooks().unwrap(), scratch, receipt: Receipt::default() };
        before.inspect(|text| write(&home.file(), text));
        home
    }

    pub fn over(name: &str, before: Option<&str>) -> Installed {
        let home = Installed::not_yet(name, before);
        let change = home.plan().unwrap();
        assert_eq!(home.text().as_deref(), before, "a plan changes nothing");
        change.apply().unwrap();
        Installed { receipt: change.receipt.unwrap_or_default(), ..home }
    }

    pub fn in_empty_home(name: &str) -> Installed {
        Installed::over(name, None)
    }

    pub fn plan(&self) -> Result<Change, InstallError> {
        self.hooks.install(&self.scratch.home, &setup(&self.scratch))
    }

    /// Returns the text that is left.
    pub fn uninstall(&self) -> Option<String> {
        self.hooks.uninstall(&self.scratch.home, &self.receipt).unwrap().apply().unwrap();
        self.text()
    }

    pub fn text(&self) -> Option<String> {
        fs::read_to_string(self.file()).ok()
    }

    pub fn is_plugin(&self) -> bool {
        self.file().extension().is_some_and(|extension| extension == "js" || extension == "ts")
    }

    pub fn handlers(&self) -> Vec<Handler> {
        self.hooks.handlers(&self.text().unwrap())
    }

    /// The events for which a shared file runs Paddock.
    pub fn events(&self) -> BTreeSet<String> {
        self.handlers().into_iter().map(|handler| handler.event).collect()
    }

    fn file(&self) -> PathBuf {
        self.hooks.file(&self.scratch.home)
    }

    fn reinstall(&self, setup: Setup) {
        self.hooks.install(&self.scratch.home, &setup).unwrap().apply().unwrap();
    }

    fn edit(&self, edit: impl FnOnce(&mut Value)) {
        let mut settings = parse(&self.text().unwrap());
        edit(&mut settings);
        write(&self.file(), format!("{settings:#}"));
    }

    fn obstacle(&self) -> Option<Obstacle> {
        self.hooks.obstacle(&self.scratch.home, &self.text().unwrap())
    }
}

/// Paths with characters that a shell, JSON or JavaScript would take for its own.
pub fn setup(scratch: &Scratch) -> Setup {
    let folder = scratch.path().join(r#"Ann's "new" $HOME \ é"#);
    Setup {
        program: folder.join("paddock"),
        state: folder.join("state"),
        version: Some(Version::new(99, 0, 0)),
    }
}

pub fn parse(text: &str) -> Value {
    let parsed = jsonc_parser::parse_to_ast(
        text.trim_start_matches('\u{feff}'),
        &Default::default(),
        &Default::default(),
    );
    parsed.unwrap().value.map_or(Value::Null, Value::from)
}

fn with_hooks() -> impl Iterator<Item = &'static str> {
    engines().iter().filter(|engine| engine.hooks().is_some()).map(|engine| engine.name())
}

fn with_commands() -> impl Iterator<Item = &'static str> {
    with_hooks().filter(|name| !Installed::not_yet(name, None).is_plugin())
}

/// The engines whose hooks go into a JSON file that the user may have written too.
pub fn shared_files() -> impl Iterator<Item = &'static str> {
    with_hooks().filter(|name| Installed::not_yet(name, None).file().extension() == Some("json".as_ref()))
}

/// What stands where Claude's settings have `hooks` and `Stop`.
pub fn table_and_event(name: &str) -> (String, String) {
    let installed = Installed::in_empty_home(name);
    let Value::Object(settings) = parse(&installed.text().unwrap()) else { panic!("{name}") };
    let (table, _) = settings.into_iter().find(|(_, value)| value.is_object()).unwrap();
    let mut events = installed.events();
    (table, events.take("Stop").or(events.pop_last()).unwrap())
}

/// Settings of Claude's shape, in the words of this engine.
pub fn reworded(name: &str, text: &str) -> String {
    let (table, event) = table_and_event(name);
    text.replacen(r#""hooks""#, &format!("{table:?}"), 1).replace(r#""Stop""#, &format!("{event:?}"))
}

fn plugins() -> impl Iterator<Item = &'static str> {
    with_hooks().filter(|name| Installed::not_yet(name, None).is_plugin())
}

fn foreign_group() -> Value {
    json!({"hooks": [{"type": "command", "command": "say done"}]})
}

#[test]
fn a_file_that_install_made_is_complete_and_goes_again() {
    for name in with_hooks() {
        let installed = Installed::in_empty_home(name);
        assert!(!installed.text().unwrap().contains("\"{{"), "{name}");
        assert!(installed.plan().unwrap().is_empty());
        assert_eq!(installed.uninstall(), None);
        assert!(installed.hooks.uninstall(&installed.scratch.home, &installed.receipt).unwrap().is_empty());
    }
}

#[test]
fn a_file_that_does_not_parse_or_has_another_shape_is_named_and_left_alone() {
    for name in shared_files() {
        for text in [
            r#"{"a": 1"#,
            r#"{"a": 1 "b": 2}"#,
            "{a: 1}",
            "{} {}",
            "[]",
            "null",
            r#"{"hooks": []}"#,
            r#"{"hooks": {"Stop": {}}}"#,
        ] {
            let text = &*reworded(name, text);
            let home = Installed::not_yet(name, Some(text));
            let error = home.plan().unwrap_err().to_string();
            assert!(error.starts_with(home.file().to_str().unwrap()), "{error}");
            let removal = home.hooks.uninstall(&home.scratch.home, &home.receipt);
            assert_eq!(
                removal.map(|change| change.is_empty()).ok(),
                serde_json::from_str::<Value>(text).ok().map(|_| true)
            );
            assert_eq!(home.text().as_deref(), Some(text));
        }
        let home = Installed::not_yet(name, None);
        write(&home.file(), b"{\"a\": \"\xe9\"}");
        assert_eq!(home.plan().unwrap_err().file, home.file());
    }
}

#[test]
fn a_plugin_file_that_is_not_ours_is_neither_replaced_nor_removed() {
    for name in plugins() {
        let home = Installed::not_yet(name, Some("export default () => {}"));
        assert_eq!(home.plan().unwrap_err().file, home.file());
        assert_eq!(home.uninstall().as_deref(), Some("export default () => {}"));
    }
}

#[test]
fn a_link_stays_a_link_and_its_target_keeps_its_mode() {
    for name in shared_files() {
        for mode in [0o600, 0o644] {
            let mut home = Installed::not_yet(name, None);
            let target = home.scratch.path().join("dotfiles/settings.json");
            write(&target, "{}\n");
            fs::set_permissions(&target, Permissions::from_mode(mode)).unwrap();
            fs::create_dir_all(home.file().parent().unwrap()).unwrap();
            let depth = home.file().strip_prefix(home.scratch.path()).unwrap().components().count() - 1;
            symlink("../".repeat(depth) + "dotfiles/settings.json", home.file()).unwrap();

            let change = home.plan().unwrap();
            change.apply().unwrap();
            assert_eq!(fs::read_to_string(&target).ok(), change.after);
            home.receipt = Receipt::default();
            assert_eq!(home.uninstall().as_deref(), Some("{}\n"));
            assert!(home.file().is_symlink());
            assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, mode);
            assert_eq!(fs::read_dir(target.parent().unwrap()).unwrap().count(), 1);
        }
    }
}

#[test]
fn a_file_that_changed_since_the_plan_is_not_overwritten() {
    for name in with_hooks() {
        let home = Installed::not_yet(name, None);
        let change = home.plan().unwrap();
        write(&home.file(), "{}");
        assert!(change.apply().is_err());
        assert_eq!(home.text().as_deref(), Some("{}"));
    }
}

#[test]
fn what_the_user_adds_after_install_outlives_uninstall() {
    for name in shared_files() {
        let (installed, (table, event)) = (Installed::in_empty_home(name), table_and_event(name));
        let (mut wanted, theirs) = (Value::Null, foreign_group()["hooks"][0].take());
        installed.edit(|settings| {
            settings["model"] = "opus".into();
            wanted = settings.clone();
            let entries = &mut settings[&table][&event];
            let is_grouped = entries[0].get("hooks").is_some();
            wanted[&table] = json!({&event: [if is_grouped { foreign_group() } else { theirs.clone() }]});
            let list = if is_grouped { &mut entries[0]["hooks"] } else { entries };
            list.as_array_mut().unwrap().insert(0, theirs);
        });
        assert_eq!(parse(&installed.uninstall().unwrap()), wanted);
    }
}

#[test]
fn claude_is_given_only_events_that_its_version_knows() {
    let installed = Installed::in_empty_home("claude");
    for (version, knows) in [(Some("2.1.77"), false), (Some("2.1.78"), true), (None, false)] {
        let version = version.map(|version| version.parse().unwrap());
        installed.reinstall(Setup { version, ..setup(&installed.scratch) });
        assert_eq!(installed.events().contains("StopFailure"), knows);
        assert!(installed.events().contains("Stop"));
    }
    assert_eq!(installed.uninstall(), None);
}

#[test]
fn no_hook_replaces_the_vendors_own_work_or_can_hold_it_for_long() {
    for name in with_commands() {
        let installed = Installed::in_empty_home(name);
        assert!(!installed.text().unwrap().contains("matcher"), "{name}");
        for Handler { event, timeout, .. } in installed.handlers() {
            assert!(!event.starts_with("Worktree"), "{name} {event}");
            // Where silence or a failure before a tool can deny it, or every tool would wait.
            assert!(!event.to_lowercase().replace('_', "").starts_with("pretool"), "{name} {event}");
            // Some vendors count milliseconds.
            assert!(matches!(timeout, Some(1..=3 | 3000)), "{name} {event}");
        }
    }
}

#[test]
fn the_command_runs_from_an_awkward_folder_and_gives_the_neutral_reply_once_paddock_is_gone() {
    for name in with_commands() {
        let installed = Installed::in_empty_home(name);
        let (Handler { command, event, .. }, setup) =
            (installed.handlers().remove(0), setup(&installed.scratch));
        let run = || {
            let output = Command::new("/bin/sh").args(["-c", &command]).env_clear().output().unwrap();
            assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        assert_eq!(run().trim_end(), installed.hooks.hear(b"", &Env::default()).reply);
        fs::create_dir_all(setup.program.parent().unwrap()).unwrap();
        symlink("/bin/echo", &setup.program).unwrap();
        let arguments = run().replace(&format!(" --event {event}"), "");
        assert_eq!(arguments, format!("hook {name} --state {}\n", setup.state.display()));
    }
}

#[test]
fn installing_from_a_new_place_replaces_the_old_hooks() {
    for name in with_hooks() {
        let moved = || Setup { program: "/new/paddock".into(), state: "/new/state".into(), version: None };
        let installed = Installed::in_empty_home(name);
        installed.reinstall(moved());
        let updated = installed.text();
        assert_eq!(installed.uninstall(), None);
        installed.reinstall(moved());
        assert_eq!(updated, installed.text());
    }
}

#[test]
fn codexs_other_hooks_keep_their_indexes_through_update_and_uninstall() {
    let installed =
        Installed::over("codex", Some(&json!({"hooks": {"Stop": [foreign_group()]}}).to_string()));
    installed.edit(|settings| settings["hooks"]["Stop"].as_array_mut().unwrap().push(foreign_group()));
    let assert_in_place = |text: Option<String>| {
        let groups = &parse(&text.unwrap())["hooks"]["Stop"];
        assert_eq!([&groups[0], &groups[2], &groups[3]], [&foreign_group(), &foreign_group(), &Value::Null]);
    };
    installed.reinstall(Setup { program: "/new/paddock".into(), ..setup(&installed.scratch) });
    assert_in_place(installed.text());
    assert_in_place(installed.uninstall());
    assert!(!installed.text().unwrap().contains("paddock"));
}

#[test]
fn codexs_hooks_are_untrusted_until_its_config_holds_each_ones_hash() {
    let installed =
        Installed::over("codex", Some(&json!({"hooks": {"Stop": [foreign_group()]}}).to_string()));
    let settings = parse(&installed.text().unwrap());
    let entries = installed.events().into_iter().map(|event| {
        let group = usize::from(event == "Stop");
        let command = &settings["hooks"][&event][group]["hooks"][0]["command"];
        let event = regex::Regex::new(r"\B[A-Z]").unwrap().replace_all(&event, "_$0").to_lowercase();
        let hook = format!(r#"{{"async":false,"command":{command},"timeout":3,"type":"command"}}"#);
        let digest = Sha256::digest(format!(r#"{{"event_name":"{event}","hooks":[{hook}]}}"#));
        let hash: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        format!(
            "[hooks.state.'{}:{event}:{group}:0']\ntrusted_hash = 'sha256:{hash}'\n",
            installed.file().display()
        )
    });
    let entries: Vec<String> = entries.collect();
    let given = |config: String| {
        write(&installed.scratch.home.config.join("config.toml"), config);
        installed.obstacle()
    };
    assert!(matches!(installed.obstacle(), Some(Obstacle::Untrusted(_))));
    assert!(matches!(given(entries[1..].concat()), Some(Obstacle::Untrusted(_))));
    assert!(matches!(given(entries.concat() + "enabled = false"), Some(Obstacle::Disabled(_))));
    assert_eq!(given(entries.concat()), None);
    installed.reinstall(Setup { program: "/new/paddock".into(), ..setup(&installed.scratch) });
    assert!(matches!(installed.obstacle(), Some(Obstacle::Untrusted(_))));
}

#[test]
fn claudes_switch_for_all_hooks_is_an_obstacle() {
    assert_eq!(Installed::in_empty_home("claude").obstacle(), None);
    let disabled = Installed::over("claude", Some("\u{feff}{\"disableAllHooks\": true, // quiet\n}"));
    assert!(matches!(disabled.obstacle(), Some(Obstacle::Disabled(_))));
}
