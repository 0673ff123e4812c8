//! Describing tool calls. Vendors copy each other's tool names and arguments, so each adds only its own.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::{self, Content, Text};
use crate::{FileEdit, Key, ToolCall, ToolKind, ToolResult, one_line};

const SUMMARY_LENGTH: usize = 200;

const KINDS: &[(ToolKind, &[&str])] = &[
    (ToolKind::Shell, &["bash", "shell", "exec_command", "shell_command", "local_shell", "powershell"]),
    (ToolKind::Read, &["read", "view_image", "notebookread"]),
    (ToolKind::Edit, &["edit", "write", "multiedit", "notebookedit", "apply_patch", "patch"]),
    (ToolKind::Search, &["grep", "glob", "find", "ls", "list"]),
    (ToolKind::Web, &["webfetch", "websearch", "web_search"]),
    (ToolKind::Agent, &["agent", "task", "spawn_agent", "send_input", "wait_agent", "close_agent"]),
];
const QUESTIONS: &[&str] = &["askuserquestion", "question", "request_user_input"];

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Input<'a> {
    #[serde(alias = "cmd")]
    command: Option<Content<'a, Text<'a>>>,
    #[serde(alias = "filePath", alias = "notebook_path")]
    file_path: Option<Text<'a>>,
    path: Option<Text<'a>>,
    pattern: Option<Text<'a>>,
    url: Option<Text<'a>>,
    query: Option<Text<'a>>,
    #[serde(alias = "task_name")]
    description: Option<Text<'a>>,
    message: Option<Text<'a>>,
    #[serde(alias = "oldString", alias = "oldText")]
    old_string: Option<Text<'a>>,
    #[serde(alias = "newString", alias = "newText", alias = "new_source")]
    new_string: Option<Text<'a>>,
    content: Option<Text<'a>>,
    #[serde(alias = "patchText")]
    patch: Option<Text<'a>>,
    question: Option<Text<'a>>,
    #[serde(default)]
    edits: Vec<Input<'a>>,
    #[serde(default)]
    questions: Vec<Input<'a>>,
}

/// The names that one engine has beyond the common ones above.
pub(crate) struct Vocabulary {
    pub kinds: &'static [(ToolKind, &'static [&'static str])],
    /// The tools that block on a question to the user.
    pub questions: &'static [&'static str],
    /// Arguments, each with the field of [`Input`] that it stands for.
    pub arguments: &'static [(&'static str, &'static str)],
}

impl Vocabulary {
    pub const COMMON: Vocabulary = Vocabulary { kinds: &[], questions: &[], arguments: &[] };

    pub fn asks_user(&self, tool: &str) -> bool {
        is_among(tool, self.questions) || is_among(tool, QUESTIONS)
    }

    /// Describes a call whose arguments are the JSON object `input`.
    pub fn call(&self, tool: &str, input: &str, cwd: Option<&str>) -> ToolCall {
        let call = describe(tool, self.kind(tool), self.renamed(input).as_deref().unwrap_or(input), cwd);
        ToolCall { kind: self.kind(tool), asks_user: self.asks_user(tool), ..call }
    }

    fn kind(&self, tool: &str) -> ToolKind {
        let mut kinds = self.kinds.iter().chain(KINDS);
        kinds.find(|(_, names)| is_among(tool, names)).map_or(ToolKind::Other, |(kind, _)| *kind)
    }

    fn renamed(&self, input: &str) -> Option<String> {
        self.arguments.first()?;
        let mut fields: BTreeMap<&str, &RawValue> = serde_json::from_str(input).ok()?;
        for (own, common) in self.arguments {
            if let Some(value) = fields.remove(own) {
                fields.insert(common, value);
            }
        }
        serde_json::to_string(&fields).ok()
    }
}

fn is_among(tool: &str, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(tool))
}

/// Describes a call in the common vocabulary.
pub(crate) fn call(tool: &str, input: &str, cwd: Option<&str>) -> ToolCall {
    Vocabulary::COMMON.call(tool, input, cwd)
}

fn describe(tool: &str, kind: ToolKind, input: &str, cwd: Option<&str>) -> ToolCall {
    // Anyone can add a tool, with arguments of any shape. Its call still counts.
    let input: Input = serde_json::from_str(input).unwrap_or_default();
    if let Some(patch) = &input.patch {
        return patch_call(tool, patch, cwd);
    }
    let path = input.file_path.as_deref().or(input.path.as_deref());
    let command = input.command.as_ref().map(command_line);
    let question = input.questions.first().and_then(|first| first.question.as_deref());
    let subjects = [&input.pattern, &input.url, &input.query].map(|subject| subject.as_deref());
    let purposes = [path, question, input.description.as_deref(), input.message.as_deref()];
    let summary = command.as_deref().or(subjects.into_iter().chain(purposes).flatten().next());
    let mut call = named(tool, summary.unwrap_or_default());
    if let (ToolKind::Edit, Some(path)) = (kind, path) {
        let mut file = FileEdit { path: absolute(path, cwd), added: 0, removed: 0 };
        for edit in input.edits.iter().chain([&input]) {
            let new = edit.new_string.as_deref().or(edit.content.as_deref());
            count_change(&mut file, edit.old_string.as_deref().unwrap_or_default(), new.unwrap_or_default());
        }
        call.files.push(file);
    }
    call
}

/// Describes a call from a raw `input` field.
pub(crate) fn raw_call(tool: &str, input: Option<&RawValue>, cwd: Option<&str>) -> ToolCall {
    call(tool, input.map_or("", RawValue::get), cwd)
}

/// Describes a call of which only the name and a summary are known.
pub(crate) fn named(tool: &str, summary: &str) -> ToolCall {
    ToolCall {
        tool: tool.to_owned(),
        kind: Vocabulary::COMMON.kind(tool),
        summary: summarise(summary),
        files: Vec::new(),
        asks_user: Vocabulary::COMMON.asks_user(tool),
    }
}

/// Describes a call whose input is a patch in the `*** Begin Patch` format.
pub(crate) fn patch_call(tool: &str, patch: &str, cwd: Option<&str>) -> ToolCall {
    let mut files: Vec<FileEdit> = Vec::new();
    for line in patch.lines() {
        if let Some((_, path)) = line.strip_prefix("*** ").and_then(|header| header.split_once(" File: ")) {
            files.push(FileEdit { path: absolute(path, cwd), added: 0, removed: 0 });
        } else if let Some(file) = files.last_mut() {
            count_diff_line(file, line);
        }
    }
    let summary = files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>().join(", ");
    ToolCall { files, ..named(tool, &summary) }
}

/// The result of the call with this key. `failure` is its output, if it failed.
pub(crate) fn result(call: Key, failure: Option<&str>) -> ToolResult {
    ToolResult {
        call,
        ok: failure.is_none(),
        excerpt: failure.map(summarise).filter(|line| !line.is_empty()),
    }
}

/// A result whose output was set aside, and is parsed only if the call failed.
pub(crate) fn raw_result(call: Key, failed: bool, output: Option<&RawValue>) -> ToolResult {
    result(call, failed.then(|| json::text_of(output)).as_deref())
}

pub(crate) fn summarise(text: &str) -> String {
    one_line(text, SUMMARY_LENGTH)
}

/// A command as the agent wrote it, without the `bash -lc` that a vendor wraps around it.
pub(crate) fn command_line(command: &Content<Text>) -> String {
    match command.blocks() {
        [_, flag, script] if matches!(&**flag, "-c" | "-lc") => script.to_string(),
        _ => command.text(|word| Some(word)).into_owned(),
    }
}

/// The change that the hunk lines of a unified diff make to `path`.
pub(crate) fn diff_edit<'a>(path: &str, lines: impl Iterator<Item = &'a str>) -> FileEdit {
    let mut file = FileEdit { path: path.to_owned(), added: 0, removed: 0 };
    lines.for_each(|line| count_diff_line(&mut file, line));
    file
}

fn count_diff_line(file: &mut FileEdit, line: &str) {
    file.added += u32::from(line.starts_with('+'));
    file.removed += u32::from(line.starts_with('-'));
}

/// Counts the lines that only one side has. A moved line is no change, which keeps this linear.
fn count_change(file: &mut FileEdit, old: &str, new: &str) {
    let mut balance: HashMap<&str, i32> = HashMap::new();
    old.lines().for_each(|line| *balance.entry(line).or_default() -= 1);
    new.lines().for_each(|line| *balance.entry(line).or_default() += 1);
    for count in balance.into_values() {
        *(if count > 0 { &mut file.added } else { &mut file.removed }) += count.unsigned_abs();
    }
}

fn absolute(path: &str, cwd: Option<&str>) -> String {
    let joined = Path::new(cwd.unwrap_or_default()).join(path);
    joined.components().collect::<std::path::PathBuf>().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(path: &str, added: u32, removed: u32) -> FileEdit {
        FileEdit { path: path.into(), added, removed }
    }

    #[test]
    fn an_edit_counts_changed_lines_not_its_context() {
        let input = r#"{"path":"./a.rs","edits":[{"oldText":"a\nb\nc","newText":"a\nx\ny\nc"}]}"#;
        assert_eq!(call("edit", input, Some("/p")).files, [edit("/p/a.rs", 2, 1)]);
    }

    #[test]
    fn an_engines_own_names_describe_its_calls_and_no_other_engines() {
        let own = Vocabulary {
            kinds: &[(ToolKind::Edit, &["create"])],
            questions: &["clarify"],
            arguments: &[("TargetFile", "file_path"), ("file_text", "content")],
        };
        let input = r#"{"TargetFile":"a","file_text":"x\ny"}"#;
        assert_eq!(own.call("create", input, Some("/p")).files, [edit("/p/a", 2, 0)]);
        assert!(own.call("clarify", "", None).asks_user && !call("clarify", "", None).asks_user);
        assert_eq!(call("create", input, None).kind, ToolKind::Other);
    }

    #[test]
    fn a_patch_lists_each_file() {
        let patch = "*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** Add File: /b\n+z\n*** End Patch";
        assert_eq!(
            patch_call("apply_patch", patch, Some("/p")).files,
            [edit("/p/a", 1, 1), edit("/b", 1, 0)]
        );
    }

    #[test]
    fn a_tool_with_strange_arguments_is_still_a_call() {
        let call = call("mcp__db__get", r#"{"path":7}"#, None);
        assert_eq!((call.tool.as_str(), call.kind), ("mcp__db__get", ToolKind::Other));
    }
}
