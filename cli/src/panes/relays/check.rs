//! Asking a relay whether it would serve an agent, at no cost in tokens.

use std::io::ErrorKind;
use std::time::Duration;

use anyhow::{Result, anyhow};
use paddock_engines::Api;
use secrecy::{ExposeSecret, SecretString};
use ureq::http::request::Builder;
use ureq::http::{Method, Request, StatusCode};
use ureq::{Agent, Error};

use super::Relay;

const PATIENCE: Duration = Duration::from_secs(10);

/// All that is kept of a reply. Its words are never read, since a relay may repeat the key in them.
enum Reply {
    Answered { status: StatusCode, is_web_page: bool },
    Dropped,
    Failed(String),
}

impl Relay {
    /// Neither request is enough alone: many relays list their models to anyone, or have no list, and
    /// many refuse an empty body before they look at the key.
    pub fn check(&self, api: Api, key: &SecretString) -> Result<()> {
        let (models, endpoint) = self.endpoints(api);
        let agent = crate::http::agent(&endpoint, PATIENCE).build().new_agent();
        let (list, post) = std::thread::scope(|threads| {
            let list = threads.spawn(|| ask(&agent, Method::GET, &models, api, key));
            let post = ask(&agent, Method::POST, &endpoint, api, key);
            (list.join().expect("a request does not panic"), post)
        });
        let Some(fault) = fault(&list, &post) else { return Ok(()) };
        Err(anyhow!(without(key, fault))
            .context(format!("relay \"{}\" does not work at {endpoint}", self.name)))
    }

    /// Where its models are listed, and where it takes prompts.
    pub(super) fn endpoints(&self, api: Api) -> (String, String) {
        let (version, path) = match api {
            Api::Messages => ("/v1", "messages"),
            Api::Responses => ("", "responses"),
            Api::Chat => ("", "chat/completions"),
        };
        let base = self.url(api) + version;
        (format!("{base}/models"), format!("{base}/{path}"))
    }
}

/// Local relays take any key, and one such as "x" is no secret but is in most sentences.
pub(super) fn without(key: &SecretString, message: String) -> String {
    if key.expose_secret().len() < 8 { message } else { message.replace(key.expose_secret(), "…") }
}

pub(super) fn request(method: Method, url: &str, api: Api, key: &SecretString) -> Builder {
    let is_post = method == Method::POST;
    let mut request = Request::builder().method(method).uri(url);
    request = request.header("authorization", format!("Bearer {}", key.expose_secret()));
    if api == Api::Messages {
        request = request.header("x-api-key", key.expose_secret()).header("anthropic-version", "2023-06-01");
    }
    if is_post { request.header("content-type", "application/json") } else { request }
}

fn ask(agent: &Agent, method: Method, url: &str, api: Api, key: &SecretString) -> Reply {
    let sent = match method {
        Method::POST => request(method, url, api, key).body("").map(|request| agent.run(request)),
        _ => request(method, url, api, key).body(()).map(|request| agent.run(request)),
    };
    match sent.map_err(Error::from).flatten() {
        Ok(response) => Reply::Answered {
            status: response.status(),
            is_web_page: response.body().mime_type() == Some("text/html"),
        },
        Err(error) => unanswered(error),
    }
}

fn unanswered(error: Error) -> Reply {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, InvalidData, UnexpectedEof};
    let tls = |cause: &dyn std::fmt::Display| {
        format!(
            "TLS failed ({cause}): check that it speaks HTTPS, and that this system trusts its certificate"
        )
    };
    Reply::Failed(match error {
        Error::Io(error) => match error.kind() {
            UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe => return Reply::Dropped,
            InvalidData => tls(&error),
            _ => format!("no connection ({error}): check the URL, and that it is running"),
        },
        Error::Rustls(error) => tls(&error),
        Error::Timeout(_) => {
            format!("no answer in {} seconds: check the URL and the network", PATIENCE.as_secs())
        }
        Error::Protocol(_) | Error::LargeResponseHeader(..) => "its answer is not HTTP: check the URL".into(),
        error => format!("no connection ({error}): check the URL and the network"),
    })
}

fn fault(list: &Reply, post: &Reply) -> Option<String> {
    let is_listed = matches!(list, Reply::Answered { status, is_web_page: false } if status.is_success());
    refusal(post).or_else(|| refusal(list)).or_else(|| match post {
        Reply::Answered { status, .. } if matches!(status.as_u16(), 404 | 405 | 501) => {
            Some(format!("it has no such endpoint ({status}): check the URL, and that it serves this API"))
        }
        Reply::Answered { status, is_web_page: true } if status.is_success() => {
            Some("it answered with a web page: check that the URL is that of its API".into())
        }
        Reply::Dropped if !is_listed => {
            Some("it closed the connection without an answer: check the URL".into())
        }
        _ => None,
    })
}

/// What is a fault in the reply to either request.
fn refusal(reply: &Reply) -> Option<String> {
    let status = match reply {
        Reply::Answered { status, .. } => status,
        Reply::Dropped => return None,
        Reply::Failed(reason) => return Some(reason.clone()),
    };
    let (cause, next) = match status.as_u16() {
        300..=399 => ("it redirects, and a key never follows", "give the URL that it redirects to"),
        401 | 403 => ("it refused the key", "check that the key is for this relay, and still valid"),
        402 => ("it wants payment", "check the account's credit"),
        407 => ("a proxy wants a login", "check HTTPS_PROXY"),
        429 => ("it is at a rate or usage limit", "try again later"),
        502..=504 => ("it or its provider is down", "try again later"),
        _ => return None,
    };
    Some(format!("{cause} ({status}): {next}"))
}
