//! One prompt to a relay, and its answer.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use paddock_engines::Api;
use secrecy::SecretString;
use serde_json::{Value, json};

use super::Relay;
use super::check::{request, without};

impl Relay {
    pub fn ask(
        &self,
        api: Api,
        key: &SecretString,
        model: &str,
        prompt: &str,
        patience: Duration,
    ) -> Result<String> {
        let messages = json!([{"role": "user", "content": prompt}]);
        let body = match api {
            Api::Messages => json!({"model": model, "max_tokens": 1024, "messages": messages}),
            Api::Responses => json!({"model": model, "store": false, "input": messages}),
            Api::Chat => json!({"model": model, "messages": messages}),
        };
        let url = self.endpoints(api).1;
        let exchange = || {
            let request = request(ureq::http::Method::POST, &url, api, key).body(body.to_string())?;
            let mut response = crate::http::agent(&url, patience).build().new_agent().run(request)?;
            // The words of a refusal are not read, since a relay may repeat the key in them.
            ensure!(response.status().is_success(), "it answered {}", response.status());
            text_of(api, &serde_json::from_str(&response.body_mut().read_to_string()?)?)
                .context("its answer has no text")
        };
        let answer = exchange()
            .map_err(|error| anyhow!("relay \"{}\": {}", self.name, without(key, format!("{error:#}"))))?;
        Ok(without(key, answer))
    }
}

fn text_of(api: Api, reply: &Value) -> Option<String> {
    let joined =
        |blocks: &Value| Some(blocks.as_array()?.iter().filter_map(|block| block["text"].as_str()).collect());
    match api {
        Api::Messages => joined(&reply["content"]),
        Api::Responses => {
            joined(&reply["output"].as_array()?.iter().rfind(|item| item["type"] == "message")?["content"])
        }
        Api::Chat => Some(reply.pointer("/choices/0/message/content")?.as_str()?.to_owned()),
    }
}
