//! Hooks go into a settings file of any layout, and come out leaving every byte as it was.

use paddock_engines::Receipt;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::Value;

use crate::fixture::seeded;
use crate::install::{Installed, parse, reworded, shared_files};

/// Members of the outer object. `<` and `>` mark just inside a container, and `|` the gap between members.
const SETTINGS: &[&str] =
    &[r#""model": "opus""#, r#""env": {<"URL": "http://a/*b*/"|"É": "é">}"#, r#""list": []"#];
const HOOKS: &[&str] = &[
    r#""hooks": {}"#,
    r#""hooks": { }"#,
    r#""hooks": {^}"#,
    r#""hooks": {<"Stop": []>}"#,
    r#""hooks": {<"Stop": [^]|"Other": []>}"#,
    r#""hooks": {<"Stop": [<{"hooks": []}>]>}"#,
    r#""hooks": {<"Stop": [<{<"hooks": [<{"type": "command", "command": "say done"}>]>}>]|"PreToolUse": [<{"matcher": "Bash", "hooks": []}|{"hooks": []}>]>}"#,
];

#[derive(Clone, Debug)]
struct Layout {
    /// `None` puts everything on one line.
    indent: Option<&'static str>,
    newline: &'static str,
    /// Ends every line.
    comment: &'static str,
    trailing_comma: bool,
    before: &'static str,
    after: &'static str,
}

impl Layout {
    /// `marked` with its marks replaced. `^` is the inside of an empty container.
    fn write(&self, marked: &str) -> String {
        let gap = |depth: usize| match self.indent {
            Some(indent) => format!("{}\n{}", self.comment, indent.repeat(depth)),
            None => self.comment.strip_prefix(" /*").map_or("", |_| self.comment).to_owned(),
        };
        let (mut text, mut depth) = (self.before.to_owned(), 0);
        for mark in marked.chars() {
            depth = depth + usize::from(mark == '<') - usize::from(mark == '>');
            match mark {
                '|' => text += &format!(",{}", gap(depth)),
                '>' if self.trailing_comma => text += &format!(",{}", gap(depth)),
                '<' | '>' | '^' => text += &gap(depth),
                other => text.push(other),
            }
        }
        (text + self.after).replace('\n', self.newline)
    }
}

fn settings() -> impl Strategy<Value = String> {
    let layout = (
        prop::option::weighted(0.75, select(&["  ", "    ", "\t", ""][..])),
        select(&["\n", "\r\n"][..]),
        select(&["", "", " // a, b", " /* c, // d */"][..]),
        any::<bool>(),
        select(&["", "\u{feff}", "// mine\n", "\u{feff}\n"][..]),
        select(&["", "\n", "\n\n// end"][..]),
    );
    let members = (subsequence(SETTINGS, 0..=3), prop::option::weighted(0.7, select(HOOKS)))
        .prop_map(|(settings, hooks)| settings.into_iter().chain(hooks).collect::<Vec<_>>());
    (layout, members.prop_shuffle()).prop_map(
        |((indent, newline, comment, trailing_comma, before, after), members)| {
            let marked =
                if members.is_empty() { "{^}".to_owned() } else { format!("{{<{}>}}", members.join("|")) };
            Layout { indent, newline, comment, trailing_comma, before, after }.write(&marked)
        },
    )
}

/// Whether `after` has all of `before`, with each list's elements at their old indexes.
fn keeps(after: &Value, before: &Value) -> bool {
    match before {
        Value::Object(members) => members.iter().all(|(name, member)| keeps(&after[name], member)),
        Value::Array(elements) => {
            elements.iter().enumerate().all(|(index, element)| after[index] == *element)
        }
        Value::Null => true,
        _ => after == before,
    }
}

fn assert_round_trip(before: &str) {
    for name in shared_files() {
        let installed = Installed::over(name, Some(before));
        let after = installed.text().unwrap();
        assert!(keeps(&parse(&after), &parse(before)), "{after}");
        assert_eq!(installed.events(), Installed::in_empty_home(name).events());
        let mut rest = after.chars();
        assert!(
            before.chars().all(|kept| rest.any(|found| found == kept)),
            "it did more than insert: {after}"
        );
        if before.contains("\r\n") {
            assert!(!after.replace("\r\n", "").contains('\n'), "it mixed line endings: {after:?}");
        }
        if serde_json::from_str::<Value>(before).is_ok() {
            assert!(serde_json::from_str::<Value>(&after).is_ok(), "it is no longer strict JSON: {after}");
        }
        assert!(installed.plan().unwrap().is_empty(), "{after}");
        assert_eq!(installed.uninstall().as_deref(), Some(before), "{after}");
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn install_only_inserts_and_uninstall_gives_back_every_byte(before in settings()) {
        assert_round_trip(&before);
    }
}

#[test]
fn files_with_no_settings_come_back_too() {
    for before in
        ["", "\n", " \r\n", "\u{feff}", "{}", "{}\n", "{ }", "// later", "// later\r\n", "/* a */\n"]
    {
        assert_round_trip(before);
    }
}

#[test]
fn entries_take_the_files_own_indentation() {
    for name in shared_files() {
        let after = Installed::over(name, Some("{\n\t\"a\": 1\n}\n")).text().unwrap();
        assert!(after.starts_with("{\n\t\"a\": 1,\n\t\"") && !after.contains("\n "), "{after}");
        assert!(after.contains(&reworded(name, "\n\t\"hooks\": {\n\t\t\"")), "{after}");
    }
}

#[test]
fn with_the_receipt_lost_only_empty_containers_go_too() {
    for name in shared_files() {
        let installed = Installed::over(name, Some(&reworded(name, r#"{"hooks": {"Stop": []}, "a": 1}"#)));
        // A member that the vendor requires may be what the user's own settings rest on.
        let mut wanted = parse(&installed.text().unwrap());
        wanted.as_object_mut().unwrap().retain(|_, value| !value.is_object());
        let installed = Installed { receipt: Receipt::default(), ..installed };
        assert_eq!(parse(&installed.uninstall().unwrap()), wanted);
    }
}
