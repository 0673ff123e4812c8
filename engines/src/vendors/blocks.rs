//! The blocks of a reply in Anthropic's shape, which other vendors store inside records of their own.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Key;
use crate::json::Text;
use crate::read::Sink;
use crate::thread::Thread;
use crate::tools::Vocabulary;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    pub r#type: &'a str,
    #[serde(alias = "thinking")]
    pub text: Option<Text<'a>>,
    /// Of a call, or of the call that a result answers.
    #[serde(alias = "tool_use_id")]
    pub id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    input: Option<&'a RawValue>,
    /// A result's output.
    pub content: Option<&'a RawValue>,
}

impl Block<'_> {
    pub fn is_call(&self) -> bool {
        self.r#type == "tool_use"
    }

    pub fn words(&self) -> Option<&str> {
        self.text.as_deref().filter(|_| self.r#type == "text")
    }

    /// Pushes it as part of the agent's reply. A call is keyed by its own id, if it has one.
    pub fn push(&self, thread: &mut Thread, out: &mut Sink, key: Key, tools: &Vocabulary) {
        let text = self.text.as_deref().unwrap_or_default();
        match self.r#type {
            "text" => thread.message(out, key, text),
            "thinking" => thread.reasoning(out, key, text),
            "tool_use" => {
                let (name, input) = (self.name.as_deref(), self.input.map_or("", RawValue::get));
                let call = tools.call(name.unwrap_or_default(), input, thread.info().cwd.as_deref());
                thread.call(out, self.id.as_ref().map_or(key, |id| thread.key(id)), call);
            }
            _ => {}
        }
    }
}
