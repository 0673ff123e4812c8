//! A fault in the config is named by its line and key, and never by a value that could be a key.

use crate::sandbox::{Sandbox, column};

const FILE: &str = ".config/paddock/config.toml";
const RELAY: &str = "[relays.work]\nurl = 'https://relay.example'\nkey_env = 'KEY'\n";
const PROFILE: &str = "[profiles.a]\nengine = 'pi'\n";

#[test]
fn each_fault_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    let keyless = "[relays.work]\nurl = 'https://relay.example'\n";
    for (config, words) in [
        ("\n\nengin = 'pi'".to_owned(), &["line 3: engin", "`engine`"][..]),
        (format!("engine = 'clod'\n{PROFILE}"), &["line 1", "\"clod\"", ", a\n"]),
        ("mode = 'fast'".into(), &["line 1", "\"fast\"", "auto, ask"]),
        ("mode = 1".into(), &["line 1: mode", "a string"]),
        (format!("on_limit = 'wrok'\n{RELAY}"), &["line 1", "off, wait, work"]),
        (format!("on_limit = 'profile:work'\n{RELAY}"), &["line 1", "no profile is called \"work\""]),
        (
            format!("on_limit = 'work'\n{RELAY}[profiles.work]\nengine = 'pi'"),
            &["line 1", "\"relay:work\"", "\"profile:work\""],
        ),
        (
            "[homes]\npi = [\n'/a',\n'b',\n]".into(),
            &["line 4: homes.pi", "the home b must start with / or ~"],
        ),
        ("[worktrees]\nfolder = 'trees'".into(), &["line 2: worktrees.folder", "must start with / or ~"]),
        ("\n[profiles.a]\nmodel = 'm'".into(), &["line 2: profiles.a", "needs an `engine`"]),
        ("[profiles.a]\nengine = 'clod'".into(), &["line 2", "no engine is called \"clod\""]),
        (format!("{PROFILE}relay = 'home'\n{RELAY}"), &["line 3", "\"home\": choose from work"]),
        (format!("{PROFILE}fallback = 'b'"), &["line 3", "no profile is called \"b\""]),
        (format!("{PROFILE}fallback = 'a'"), &["line 3", "circle (a, a)"]),
        (
            format!("{PROFILE}fallback = 'b'\n[profiles.b]\nengine = 'pi'\nfallback = 'a'"),
            &["line 6", "circle (b, a, b)"],
        ),
        (format!("{PROFILE}via = 'npx \"a'"), &["line 3: profiles.a.via", "never closed"]),
        (format!("{PROFILE}args = ['a', 1]"), &["line 3: profiles.a.args", "a string"]),
        (format!("{PROFILE}env.MY-VAR = 'x'"), &["line 3: profiles.a.env.MY-VAR", "a variable's name"]),
        (keyless.into(), &["line 1: relays.work", "`key_env` or `key_command`"]),
        (format!("{RELAY}key_command = 'true'"), &["line 1: relays.work", "both"]),
        (format!("{keyless}key_env = '$KEY'"), &["line 3: relays.work.key_env", "no $"]),
        (RELAY.replace("https://", ""), &["line 2: relays.work.url", "https://"]),
        (RELAY.replace("https", "http"), &["line 2: relays.work.url", "allow_http = true"]),
        (
            format!("{RELAY}openai_url = 'http://a.example'"),
            &["line 4: relays.work.openai_url", "allow_http"],
        ),
        (format!("{RELAY}allow_http = 'yes'"), &["line 4", "true or false"]),
    ] {
        sandbox.write(FILE, config);
        sandbox.run(&["relay", "ls"]).assert_fails(1, &[&[FILE], words].concat());
    }
}

#[test]
fn a_key_pasted_into_the_config_is_never_echoed() {
    let sandbox = Sandbox::new();
    for key in ["sk-hush", "gsk_hushAbCdEfGhIjKlMnOpQr", "hush0a1b-2c3d-4e5f-6a7b-8c9d0e1f2a3b"] {
        for config in [
            format!("{RELAY}key = '{key}'"),
            format!("{RELAY}key = {key}"),
            format!("{RELAY}key = \"{key}"),
            format!("{RELAY}{key}"),
            format!("{RELAY}allow_http = '{key}'"),
            RELAY.replace("KEY", key),
            RELAY.replace("://", &format!("://me:{key}@")),
            RELAY.replace(".example", &format!(".example?key={key}")),
            format!("{PROFILE}env = 'KEY={key}'"),
            format!("{PROFILE}env = ['KEY={key}']"),
            format!("{PROFILE}env = {{ 'KEY={key}' = '' }}"),
            format!("{PROFILE}env = {{ KEY = '{key}', KEY = '{key}' }}"),
            format!("{PROFILE}relay = '{key}'"),
        ] {
            sandbox.write(FILE, &config);
            for args in
                [&["relay", "ls"][..], &["relay", "add", "b", "--url=https://b.example", "--key-env=B"]]
            {
                let ran = sandbox.run(args);
                ran.assert_fails(1, &["line "]);
                assert!(!ran.err.contains("hush"), "{config}: {ran:?}");
            }
        }
    }
}

#[test]
fn the_manuals_example_loads_as_written_and_as_windows_saves_it() {
    let manual = include_str!("../../../docs/configuration.md");
    let example = manual.split("```").nth(1).unwrap().strip_prefix("toml").unwrap();
    let sandbox = Sandbox::new();
    for config in [example.to_owned(), format!("\u{feff}# Mine{example}").replace('\n', "\r\n")] {
        sandbox.write(FILE, config);
        assert_eq!(column(&sandbox.json(&["relay", "ls"]), "name"), ["work"]);
    }
}
