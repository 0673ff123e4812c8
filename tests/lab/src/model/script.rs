//! Decides the next reply from the steps in the newest prompt. The server keeps no conversation:
//! the tool results since that prompt say how far the script has come.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use regex::Regex;
use serde_json::{Map, Value, json};

use super::request::{Message, Request, Tool, items};

/// A step ends at the last bracket of a run, so that its argument may end in a JSON array.
static STEP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\[\[(run|call|think|wait|stall|fail|limit|say) (.*?\]*)\]\]")
        .expect("the pattern is valid")
});

const SHELL_TOOLS: [&str; 9] = [
    "Bash",
    "bash",
    "exec_command",
    "shell_command",
    "shell",
    "terminal",
    "run_terminal_command",
    "run_terminal_cmd",
    "run_shell_command",
];

#[derive(Default)]
pub struct Reply {
    pub id: String,
    pub text: String,
    pub thinking: Option<String>,
    pub call: Option<Call>,
    pub wait: Duration,
    pub stall: Duration,
    pub failure: Option<u16>,
    /// A usage limit refuses the request, and resets after this long.
    pub limit: Option<Duration>,
}

pub struct Call {
    pub tool: String,
    /// A JSON object, or plain text for a custom tool.
    pub arguments: String,
}

impl Reply {
    pub fn saying(text: &str) -> Self {
        Self { id: random_id(), text: text.to_owned(), ..Self::default() }
    }
}

pub fn random_id() -> String {
    format!("{:024x}", fastrand::u128(..1 << 96))
}

/// Plays the newest script up to the first call that has no result yet.
pub fn next_reply(request: &Request) -> Result<Reply> {
    if let Some(text) = side_answer(request) {
        return Ok(Reply::saying(&text));
    }
    let (steps, mut answered) = newest_script(&request.messages);
    let mut reply = Reply::saying("Done.");
    for (verb, argument) in steps {
        let mistake = || format!("[[{verb} {argument}]] needs a number");
        let seconds = || anyhow::Ok(Duration::try_from_secs_f64(argument.trim().parse()?)?);
        match verb {
            "run" | "call" if answered > 0 => {
                answered -= 1;
                reply = Reply::saying("Done.");
            }
            "run" | "call" => {
                let call = if verb == "run" { shell_call(request, argument) } else { named_call(argument) };
                return Ok(Reply { text: format!("Calling {}.", call.tool), call: Some(call), ..reply });
            }
            "think" => reply.thinking = Some(argument.to_owned()),
            "wait" => reply.wait = seconds().with_context(mistake)?,
            "stall" => reply.stall = seconds().with_context(mistake)?,
            "fail" => reply.failure = Some(argument.trim().parse().with_context(mistake)?),
            "limit" if is_prompted_since_script(&request.messages) => return Ok(Reply::saying("Done.")),
            "limit" => reply.limit = Some(seconds().with_context(mistake)?),
            _ => reply.text = argument.to_owned(),
        }
    }
    Ok(reply)
}

/// The answer to a request that an agent makes for itself: a title, a review, a summary.
fn side_answer(request: &Request) -> Option<String> {
    let asks_for_summary = |last: &Message| {
        // A background task's report has a summary of its own.
        let asks = |text: &String| text.contains("<summary>") && !text.contains("<task-notification>");
        last.texts.iter().any(asks) && steps_in(last).is_empty()
    };
    if request.answer_format.contains(r#""title""#) {
        Some(r#"{"title": "Scripted title"}"#.to_owned())
    } else if request.answer_format.contains(r#""risk_level""#) {
        Some(r#"{"outcome": "allow"}"#.to_owned())
    } else if request.tools.iter().all(|tool| tool.name == "session_title") {
        Some("Scripted summary".to_owned())
    } else if request.messages.last().is_some_and(asks_for_summary) {
        // Grok rejects a short one.
        Some(format!("<summary>{}</summary>", "Scripted summary. ".repeat(40)))
    } else {
        None
    }
}

/// The newest prompt's steps, and the number of tool results since.
fn newest_script(messages: &[Message]) -> (Vec<(&str, &str)>, usize) {
    let mut answered = 0;
    for message in messages.iter().rev() {
        if message.role == "user" {
            let steps = steps_in(message);
            if !steps.is_empty() {
                return (steps, answered);
            }
        }
        answered += message.tool_results;
        if message.role == "assistant" && answered == 0 {
            break;
        }
    }
    (Vec::new(), 0)
}

/// A refused prompt has no reply to part it from the next. What agents inject after a prompt is in tags.
fn is_prompted_since_script(messages: &[Message]) -> bool {
    let texts = messages.iter().filter(|message| message.role == "user").flat_map(parts);
    let mut since = texts.rev().take_while(|text| !STEP.is_match(text));
    since.any(|text| text.trim_start().starts_with(|first| first != '<'))
}

/// The last part that has steps: some agents join an unanswered prompt and the next into one message.
fn steps_in(message: &Message) -> Vec<(&str, &str)> {
    let scripted = parts(message).rev().find(|text| STEP.is_match(text));
    let steps = scripted.into_iter().flat_map(|text| STEP.captures_iter(text));
    steps.map(|step| step.extract::<2>().1.into()).collect()
}

/// Hermes joins prompts into one text, with a blank line between them.
fn parts(message: &Message) -> impl DoubleEndedIterator<Item = &str> {
    // Its report of a sub-agent quotes that one's script.
    let prompts = message.texts.iter().filter(|text| !text.starts_with("[ASYNC DELEGATION"));
    let texts = prompts.flat_map(|text| text.split_inclusive("]]\n\n"));
    texts.collect::<Vec<_>>().into_iter()
}

fn named_call(step: &str) -> Call {
    let step = step.replace("<<", "[[").replace(">>", "]]");
    let (tool, arguments) = step.split_once(' ').unwrap_or((&step, "{}"));
    Call { tool: tool.to_owned(), arguments: arguments.to_owned() }
}

fn shell_call(request: &Request, command: &str) -> Call {
    let shell = SHELL_TOOLS.iter().find_map(|name| request.tool(name));
    match (shell, request.tool("exec")) {
        (Some(shell), _) => Call { tool: shell.full_name(), arguments: shell_arguments(shell, command) },
        // Codex's code mode offers the shell only to the JavaScript that `exec` runs.
        (None, Some(exec)) => Call {
            tool: exec.full_name(),
            arguments: format!("text(await tools.exec_command({{cmd: {}}}));", json!(command)),
        },
        (None, None) => Call { tool: "bash".to_owned(), arguments: json!({"command": command}).to_string() },
    }
}

/// The command, and a filler for every other argument that the tool requires.
fn shell_arguments(shell: &Tool, command: &str) -> String {
    let fields = &shell.schema["properties"];
    let filler = |name: &str| match fields[name]["type"].as_str() {
        Some("string") => json!("Run a command"),
        Some("boolean") => json!(false),
        Some("integer" | "number") => json!(30),
        _ => json!(""),
    };
    let required = items(&shell.schema["required"]).iter().filter_map(Value::as_str);
    let mut arguments: Map<_, _> = required.map(|name| (name.to_owned(), filler(name))).collect();
    let name = if fields.get("cmd").is_some() { "cmd" } else { "command" };
    let value =
        if fields[name]["type"] == "array" { json!(["bash", "-lc", command]) } else { json!(command) };
    arguments.insert(name.to_owned(), value);
    Value::Object(arguments).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply_to(messages: &[Value]) -> Result<Reply> {
        let schema = json!({"properties": {"description": {"type": "string"}}, "required": ["description"]});
        let tools = json!([{"name": "Bash", "input_schema": schema}]);
        next_reply(&Request::new(&json!({"messages": messages, "tools": tools})))
    }

    fn user(content: impl Into<Value>) -> Value {
        json!({"role": "user", "content": content.into()})
    }

    #[test]
    fn each_tool_result_moves_the_script_on() {
        let mut messages = vec![user("[[think Hm.]] [[run ls]] [[wait 2]] [[say One file.]]")];
        let first = reply_to(&messages).unwrap();
        assert_eq!(first.thinking.as_deref(), Some("Hm."));
        assert_eq!(first.call.unwrap().arguments, r#"{"command":"ls","description":"Run a command"}"#);

        messages.extend([json!({"role": "assistant"}), user(json!([{"type": "tool_result"}]))]);
        let second = reply_to(&messages).unwrap();
        assert_eq!((&*second.text, second.thinking, second.wait.as_secs()), ("One file.", None, 2));
        assert!(second.call.is_none());
    }

    #[test]
    fn a_prompt_without_steps_does_not_replay_the_one_before() {
        let reply = reply_to(&[user("[[say Old.]]"), json!({"role": "assistant"}), user("Thanks")]);
        assert_eq!(reply.unwrap().text, "Done.");
    }

    #[test]
    fn the_later_of_two_joined_prompts_is_played() {
        let reply = reply_to(&[user(json!([{"text": "[[fail 400]]"}, {"text": "[[say New.]]"}]))]).unwrap();
        assert_eq!((&*reply.text, reply.failure), ("New.", None));
    }

    #[test]
    fn a_limit_holds_until_the_next_prompt() {
        let limit_after = |text: &str| reply_to(&[user("[[limit 60]]"), user(text)]).unwrap().limit;
        assert_eq!(
            limit_after("<system-reminder>Be brief.</system-reminder>"),
            Some(Duration::from_secs(60))
        );
        assert_eq!(limit_after("Continue"), None);
    }

    #[test]
    fn a_call_may_nest_a_script_and_end_in_a_bracket() {
        let call = reply_to(&[user("[[call Agent <<run ls>> [1]]] [[say x]]")]).unwrap().call.unwrap();
        assert_eq!((&*call.tool, &*call.arguments), ("Agent", "[[run ls]] [1]"));
    }

    #[test]
    fn a_step_with_a_bad_number_is_named() {
        let error = reply_to(&[user("[[wait soon]]")]).err().unwrap();
        assert_eq!(error.to_string(), "[[wait soon]] needs a number");
    }

    #[test]
    fn code_mode_runs_the_command_from_a_script() {
        let tools = json!([{"type": "namespace", "name": "functions", "tools": [{"name": "exec"}]}]);
        let input = json!([{"role": "developer", "tools": tools}, user(r#"[[run echo "hi"]]"#)]);
        let call = next_reply(&Request::new(&json!({"input": input}))).unwrap().call.unwrap();
        assert_eq!(call.tool, "functions.exec");
        assert_eq!(call.arguments, r#"text(await tools.exec_command({cmd: "echo \"hi\""}));"#);
    }

    #[test]
    fn a_gemini_function_response_moves_the_script_on() {
        let body = json!({
            "tools": [{"functionDeclarations": [{"name": "run_shell_command"}]}],
            "contents": [
                {"role": "user", "parts": [{"text": "[[run ls]] [[say Listed.]]"}]},
                {"role": "model", "parts": [{"functionCall": {}}]},
                {"role": "user", "parts": [{"functionResponse": {}}]},
            ],
        });
        assert_eq!(next_reply(&Request::from_gemini(&body, "m", true)).unwrap().text, "Listed.");
    }
}
