//! Writes a reply in each vendor's protocol, both whole and as a stream of events.

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::ledger::Bill;
use super::script::{Call, Reply};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Messages,
    Chat,
    Responses,
    Gemini,
}

/// The reply as one body, and as events.
type Rendered = (Value, Vec<Value>);

impl Dialect {
    pub fn of(endpoint: &str) -> Option<Self> {
        match endpoint {
            "messages" => Some(Self::Messages),
            "completions" => Some(Self::Chat),
            "responses" => Some(Self::Responses),
            "generateContent" | "streamGenerateContent" => Some(Self::Gemini),
            _ => None,
        }
    }

    pub fn render(self, reply: &Reply, model: &str, bill: Bill) -> Result<Rendered> {
        match self {
            Self::Messages => messages(reply, model, bill),
            Self::Chat => Ok(chat(reply, model, bill)),
            Self::Responses => Ok(responses(reply, model, bill)),
            Self::Gemini => gemini(reply, model, bill),
        }
    }

    /// The events as SSE, in two parts: up to the reply's text, and after it.
    pub fn frames(self, events: &[Value]) -> (String, String) {
        let frame = |event: &Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        let text = events.iter().position(|event| self.carries_text(event)).unwrap_or(0);
        let (opening, closing) = events.split_at(text + 1);
        let farewell = (self == Self::Chat).then(|| "data: [DONE]\n\n".to_owned());
        (opening.iter().map(frame).collect(), closing.iter().map(frame).chain(farewell).collect())
    }

    fn carries_text(self, event: &Value) -> bool {
        match self {
            Self::Messages => event["delta"]["type"] == "text_delta",
            Self::Chat => event.pointer("/choices/0/delta/content").is_some(),
            Self::Responses => event["type"] == "response.output_text.delta",
            Self::Gemini => event.pointer("/candidates/0/content/parts/0/thought").is_none(),
        }
    }
}

fn messages(reply: &Reply, model: &str, bill: Bill) -> Result<Rendered> {
    // Each block whole, the fields that its start leaves empty, and the delta that fills them.
    let mut blocks = Vec::new();
    if let Some(thinking) = &reply.thinking {
        blocks.push((
            json!({"type": "thinking", "thinking": thinking, "signature": "c2ln"}),
            json!({"thinking": ""}),
            json!({"type": "thinking_delta", "thinking": thinking}),
        ));
    }
    blocks.push((
        json!({"type": "text", "text": reply.text}),
        json!({"text": ""}),
        json!({"type": "text_delta", "text": reply.text}),
    ));
    if let Some(call) = &reply.call {
        let id = format!("toolu_{}", reply.id);
        blocks.push((
            json!({"type": "tool_use", "id": id, "name": call.tool, "input": parsed_arguments(call)?}),
            json!({"input": {}}),
            json!({"type": "input_json_delta", "partial_json": call.arguments}),
        ));
    }
    let usage = json!({
        "input_tokens": bill.input, "output_tokens": bill.output,
        "cache_read_input_tokens": bill.cache_read, "cache_creation_input_tokens": 0,
    });
    let reason = if reply.call.is_some() { "tool_use" } else { "end_turn" };
    let stop = json!({"stop_reason": reason, "stop_sequence": null});
    let content: Vec<_> = blocks.iter().map(|(block, ..)| block).collect();
    let whole = with(
        &stop,
        json!({
            "id": format!("msg_{}", reply.id), "type": "message", "role": "assistant", "model": model,
            "content": content, "usage": usage,
        }),
    );

    let start =
        json!({"content": [], "stop_reason": null, "usage": with(&usage, json!({"output_tokens": 1}))});
    let mut events = vec![json!({"type": "message_start", "message": with(&whole, start)})];
    for (index, (block, empty, delta)) in blocks.into_iter().enumerate() {
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": with(&block, empty)}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    events.push(json!({"type": "message_delta", "delta": stop, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    Ok((whole, events))
}

fn chat(reply: &Reply, model: &str, bill: Bill) -> Rendered {
    let prompt = bill.input + bill.cache_read;
    let usage = json!({
        "prompt_tokens": prompt, "completion_tokens": bill.output, "total_tokens": prompt + bill.output,
        "prompt_tokens_details": {"cached_tokens": bill.cache_read},
    });
    let mut parts = vec![json!({"role": "assistant"})];
    parts.extend(reply.thinking.iter().map(|thinking| json!({"reasoning_content": thinking})));
    parts.push(json!({"content": reply.text}));
    parts.extend(reply.call.iter().map(|call| {
        let (id, function) =
            (format!("call_{}", reply.id), json!({"name": call.tool, "arguments": call.arguments}));
        json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]})
    }));
    let finish = if reply.call.is_some() { "tool_calls" } else { "stop" };
    let head = json!({
        "id": format!("chatcmpl-{}", reply.id), "object": "chat.completion.chunk",
        "created": Timestamp::now().as_second(), "model": model,
    });

    let message = parts.iter().fold(json!({}), |message, part| with(&message, part.clone()));
    let choice = json!({"index": 0, "message": message, "finish_reason": finish});
    let whole = with(&head, json!({"object": "chat.completion", "usage": usage, "choices": [choice]}));

    let chunk = |delta: &Value, finish: Option<&str>| {
        with(&head, json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}))
    };
    let mut events: Vec<_> = parts.iter().map(|part| chunk(part, None)).collect();
    events.push(with(&chunk(&json!({}), Some(finish)), json!({"usage": usage})));
    (whole, events)
}

fn responses(reply: &Reply, model: &str, bill: Bill) -> Rendered {
    let (id, prompt) = (&reply.id, bill.input + bill.cache_read);
    let usage = json!({
        "input_tokens": prompt, "output_tokens": bill.output, "total_tokens": prompt + bill.output,
        "input_tokens_details": {"cached_tokens": bill.cache_read},
        "output_tokens_details": {"reasoning_tokens": 0},
    });
    let mut items = Vec::new();
    items.extend(reply.thinking.iter().map(|text| {
        let summary = json!([{"type": "summary_text", "text": text}]);
        json!({"type": "reasoning", "id": format!("rs_{id}"), "summary": summary})
    }));
    items.push(json!({
        "type": "message", "id": format!("msg_{id}"), "role": "assistant", "status": "completed",
        "content": [{"type": "output_text", "text": reply.text, "annotations": []}],
    }));
    items.extend(reply.call.iter().map(|call| responses_call(call, id)));
    let whole = json!({
        "id": format!("resp_{id}"), "object": "response", "created_at": Timestamp::now().as_second(),
        "model": model, "status": "completed", "output": items, "usage": usage,
    });

    let begun = with(&whole, json!({"status": "in_progress", "output": [], "usage": null}));
    let mut events = vec![json!({"type": "response.created", "response": begun})];
    for (index, item) in items.iter().enumerate() {
        let is_message = item["type"] == "message";
        let added = if is_message { with(item, json!({"content": []})) } else { item.clone() };
        events.push(json!({"type": "response.output_item.added", "output_index": index, "item": added}));
        if is_message {
            events.push(json!({
                "type": "response.output_text.delta", "output_index": index, "content_index": 0,
                "item_id": item["id"], "delta": reply.text, "logprobs": [],
            }));
        }
        events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    }
    events.push(json!({"type": "response.completed", "response": whole}));
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = number.into();
    }
    (whole, events)
}

fn responses_call(call: &Call, id: &str) -> Value {
    let item = if call.arguments.starts_with('{') {
        json!({"type": "function_call", "id": format!("fc_{id}"), "arguments": call.arguments})
    } else {
        json!({"type": "custom_tool_call", "id": format!("ctc_{id}"), "input": call.arguments})
    };
    let item =
        with(&item, json!({"call_id": format!("call_{id}"), "name": call.tool, "status": "completed"}));
    match call.tool.rsplit_once('.') {
        Some((namespace, name)) => with(&item, json!({"namespace": namespace, "name": name})),
        None => item,
    }
}

fn gemini(reply: &Reply, model: &str, bill: Bill) -> Result<Rendered> {
    let prompt = bill.input + bill.cache_read;
    let usage = json!({
        "promptTokenCount": prompt, "candidatesTokenCount": bill.output,
        "totalTokenCount": prompt + bill.output, "cachedContentTokenCount": bill.cache_read,
    });
    let mut parts = Vec::new();
    parts.extend(reply.thinking.iter().map(|thinking| json!({"text": thinking, "thought": true})));
    parts.push(json!({"text": reply.text}));
    if let Some(call) = &reply.call {
        let function = json!({"name": call.tool, "args": parsed_arguments(call)?});
        parts.push(json!({"functionCall": function, "thoughtSignature": "c2ln"}));
    }
    let response = |parts: &[Value], is_last: bool| {
        let candidate = json!({"index": 0, "content": {"role": "model", "parts": parts}});
        let mut response = json!({"responseId": reply.id, "modelVersion": model, "candidates": [candidate]});
        if is_last {
            response["candidates"][0]["finishReason"] = "STOP".into();
            response["usageMetadata"] = usage.clone();
        }
        response
    };
    let events = parts.chunks(1).enumerate().map(|(index, part)| response(part, index + 1 == parts.len()));
    Ok((response(&parts, true), events.collect()))
}

fn parsed_arguments(call: &Call) -> Result<Value> {
    serde_json::from_str(&call.arguments)
        .with_context(|| format!("the arguments of {} are not JSON", call.tool))
}

/// A copy of the object `base` with `fields` set.
fn with(base: &Value, fields: Value) -> Value {
    let mut merged = base.clone();
    if let (Value::Object(merged), Value::Object(fields)) = (&mut merged, fields) {
        merged.extend(fields);
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stall_falls_after_the_text_and_before_the_call_in_every_dialect() {
        let call = Call { tool: "lookup".to_owned(), arguments: "{}".to_owned() };
        let reply = Reply { thinking: Some("Hm.".to_owned()), call: Some(call), ..Reply::saying("Spoken") };
        for dialect in [Dialect::Messages, Dialect::Chat, Dialect::Responses, Dialect::Gemini] {
            let (_, events) =
                dialect.render(&reply, "m", Bill { input: 1, cache_read: 2, output: 3 }).unwrap();
            let (opening, closing) = dialect.frames(&events);
            assert!(opening.contains("Spoken") && !opening.contains("lookup"), "{opening}");
            assert!(closing.contains("lookup"), "{closing}");
        }
    }
}
