//! The part of a request that the script needs, in one shape for all four protocols.

use serde_json::Value;

pub struct Request {
    pub model: String,
    pub stream: bool,
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    /// The JSON schema that the answer must fit, as text.
    pub answer_format: String,
}

pub struct Message {
    pub role: String,
    pub texts: Vec<String>,
    pub tool_results: usize,
}

pub struct Tool {
    pub namespace: Option<String>,
    pub name: String,
    pub schema: Value,
}

impl Request {
    /// Reads a Messages, Chat Completions or Responses request.
    pub fn new(body: &Value) -> Self {
        // Codex's newer models list their tools in the input.
        let listed = items(&body["input"]).iter().flat_map(|item| items(&item["tools"]));
        Self {
            model: text(&body["model"]),
            stream: body["stream"] == true,
            messages: items(body.get("messages").unwrap_or(&body["input"]))
                .iter()
                .map(Message::new)
                .collect(),
            tools: items(&body["tools"]).iter().chain(listed).flat_map(Tool::all_in).collect(),
            answer_format: format!("{} {}", body["output_config"], body["text"]),
        }
    }

    /// Reads a Gemini request, whose URL names the model and says whether to stream.
    pub fn from_gemini(body: &Value, model: &str, stream: bool) -> Self {
        // One message a part, because Gemini CLI joins an unanswered prompt to the next one.
        let messages = items(&body["contents"]).iter().flat_map(|content| {
            items(&content["parts"]).iter().map(|part| Message {
                role: if content["role"] == "model" { "assistant" } else { "user" }.to_owned(),
                texts: vec![text(&part["text"])],
                tool_results: part.get("functionResponse").is_some().into(),
            })
        });
        let tools = items(&body["tools"]).iter().flat_map(|group| items(&group["functionDeclarations"]));
        Self {
            model: model.to_owned(),
            stream,
            messages: messages.collect(),
            tools: tools.flat_map(Tool::all_in).collect(),
            answer_format: String::new(),
        }
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }
}

impl Message {
    fn new(message: &Value) -> Self {
        // Codex's newer models brief a sub-agent in a message with no role, whose text passes as encrypted.
        let is_brief = message["type"] == "agent_message" && message["author"] == "/root";
        let role = if is_brief { "user".to_owned() } else { text(&message["role"]) };
        let content = &message["content"];
        let text_of = |part: &Value| text(part.get("encrypted_content").unwrap_or(&part["text"]));
        let tool_results = if role == "tool" || text(&message["type"]).ends_with("_call_output") {
            1
        } else {
            items(content).iter().filter(|part| part["type"] == "tool_result").count()
        };
        let texts = match content {
            Value::Array(parts) => parts.iter().map(text_of).collect(),
            whole => vec![text(whole)],
        };
        Self { role, texts, tool_results }
    }
}

impl Tool {
    /// The one tool that `entry` declares, or every tool of a namespace.
    fn all_in(entry: &Value) -> Vec<Self> {
        let entry = entry.get("function").unwrap_or(entry);
        let Some(name) = entry["name"].as_str() else { return Vec::new() };
        if entry["type"] == "namespace" {
            let members = items(&entry["tools"]).iter().flat_map(Self::all_in);
            return members.map(|tool| Self { namespace: Some(name.to_owned()), ..tool }).collect();
        }
        let schema =
            ["input_schema", "parametersJsonSchema", "parameters"].iter().find_map(|key| entry.get(key));
        vec![Self { namespace: None, name: name.to_owned(), schema: schema.cloned().unwrap_or_default() }]
    }

    /// The name as a `[[call]]` step writes it.
    pub fn full_name(&self) -> String {
        match &self.namespace {
            Some(namespace) => format!("{namespace}.{}", self.name),
            None => self.name.clone(),
        }
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
