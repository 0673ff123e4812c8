//! What Qwen Code has kept of Gemini CLI: the parts of a message, and the names of tools.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::ToolKind;
use crate::json::Text;
use crate::tools::Vocabulary;

pub(super) const TOOLS: Vocabulary = Vocabulary {
    kinds: &[
        (ToolKind::Shell, &["run_shell_command"]),
        (ToolKind::Read, &["read_file", "read_many_files"]),
        (ToolKind::Edit, &["write_file", "replace", "notebook_edit"]),
        (ToolKind::Search, &["grep_search", "search_file_content", "list_directory"]),
        (ToolKind::Web, &["web_fetch", "google_web_search"]),
        (ToolKind::Agent, &["invoke_agent"]),
    ],
    questions: &["ask_user", "ask_user_question"],
    arguments: &[("dir_path", "path"), ("prompt", "message")],
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Part<'a> {
    pub text: Option<Text<'a>>,
    #[serde(default)]
    pub thought: bool,
    pub function_call: Option<Call<'a>>,
    pub function_response: Option<Response<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Call<'a> {
    pub id: Option<&'a str>,
    pub name: &'a str,
    pub args: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Response<'a> {
    pub id: Option<&'a str>,
    pub response: Option<Returned<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Returned<'a> {
    pub output: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
}

/// What the user typed among `parts`. The files that it mentions follow in parts of their own.
pub(super) fn typed<'a>(parts: &'a [Part], injected: &[&str]) -> Option<&'a str> {
    let texts = parts.iter().filter_map(|part| part.text.as_deref());
    texts.map(|text| crate::text::without_blocks(text, injected)).find(|text| !text.is_empty())
}
