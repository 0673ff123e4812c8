//! A scripted model server. [`MANUAL`] says how a prompt scripts it.

mod dialect;
mod ledger;
mod limit;
mod request;
mod script;

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::time::sleep;

use dialect::Dialect;
use ledger::Ledger;
use request::Request;

/// The script language and the ledger, as `paddock-lab model --help` prints them.
pub const MANUAL: &str = r#"Speaks Anthropic Messages, OpenAI Chat Completions, OpenAI Responses and Gemini
under any path prefix, so it also stands in for a relay. The newest prompt scripts the turn:

  [[run echo hi]]          call the agent's shell tool (in Codex's code mode, from a script)
  [[call TOOL {"a": 1}]]   call any tool (Responses: NAMESPACE.TOOL; a custom tool takes plain text)
  [[think TEXT]]           put reasoning before the next reply
  [[wait 5]]               hold the next reply back for 5 seconds
  [[stall 5]]              send the next reply's text, then wait 5 seconds before ending it
  [[fail 400]]             answer with that HTTP status
  [[limit 60]]             answer that a usage limit is reached, and resets in 60 seconds
  [[say TEXT]]             the final answer (default: "Done.")

Inside a `call`, write a nested script (a sub-agent's prompt) as <<run echo hi>>.
Each request adds a line to the ledger with its key, its model and the tokens billed: the true
figures to hold a usage report against. The newest request with tools is kept in LEDGER.last."#;

/// Prints the address once it is listening, then serves until the process is ended.
pub fn serve(port: u16, ledger: PathBuf) -> Result<()> {
    let app = Router::new()
        .fallback(handle)
        .layer(DefaultBodyLimit::disable())
        .with_state(Arc::new(Ledger::new(ledger)));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .await
            .with_context(|| format!("cannot listen on port {port}"))?;
        println!("listening on http://{}", listener.local_addr()?);
        Ok(axum::serve(listener, app).await?)
    })
}

async fn handle(State(ledger): State<Arc<Ledger>>, head: Parts, body: Bytes) -> Response {
    let mut response = answer(&ledger, &head, &body).await.unwrap_or_else(|error| {
        eprintln!("{}: {error:#}", head.uri);
        failure(StatusCode::BAD_REQUEST, &format!("{error:#}"))
    });
    let request_id = format!("req_{}", script::random_id());
    response.headers_mut().insert("request-id", request_id.parse().expect("hex digits suit a header"));
    response
}

async fn answer(ledger: &Ledger, head: &Parts, body: &[u8]) -> Result<Response> {
    // Gemini's last path segment is MODEL:METHOD; the others' is the method alone.
    let target = head.uri.path().rsplit('/').next().unwrap_or_default();
    let (url_model, endpoint) = target.rsplit_once(':').unwrap_or(("", target));
    let Some(dialect) = Dialect::of(endpoint).filter(|_| head.method == Method::POST) else {
        ledger.note(head, json!({}))?;
        return Ok(unscripted(head, endpoint));
    };
    let fields = serde_json::from_slice(body).context("the request is not JSON")?;
    let request = match dialect {
        Dialect::Gemini => Request::from_gemini(&fields, url_model, endpoint == "streamGenerateContent"),
        _ => Request::new(&fields),
    };
    // Codex's newer models are offered tools even when asked for a title, and Grok takes its title by one.
    let side = request.tools.iter().all(|tool| tool.name == "session_title")
        || request.answer_format.contains(r#""title""#);
    if !side {
        ledger.keep_last(body)?;
    }
    let reply = script::next_reply(&request)?;
    sleep(reply.wait).await;
    if let Some(status) = reply.failure {
        ledger.note(head, json!({"model": request.model, "status": status}))?;
        return Ok(failure(StatusCode::from_u16(status)?, "scripted failure"));
    }
    if let Some(resets_in) = reply.limit {
        let refusal = limit::reached(dialect, resets_in)?;
        ledger.note(head, json!({"model": request.model, "status": refusal.status().as_u16()}))?;
        return Ok(refusal);
    }

    let bill = ledger.next_bill();
    let (whole, events) = dialect.render(&reply, &request.model, bill)?;
    ledger.note(
        head,
        json!({
            "model": request.model, "id": whole["id"].as_str().unwrap_or(&reply.id), "side": side,
            "history": request.messages.len(), "tool": reply.call.as_ref().map_or("", |call| &call.tool),
            "input": bill.input, "cache_read": bill.cache_read, "output": bill.output,
        }),
    )?;
    Ok(if request.stream {
        event_stream(dialect.frames(&events), reply.stall)
    } else {
        json_response(StatusCode::OK, &whole)
    })
}

/// What agents ask a provider besides replies.
fn unscripted(head: &Parts, endpoint: &str) -> Response {
    let body = match endpoint {
        "models" => {
            let models = ["lab-model", "relay-model"].map(|id| {
                json!({
                    "id": id, "object": "model", "created": 0, "owned_by": "lab", "context_window": 200_000,
                })
            });
            json!({"object": "list", "data": models})
        }
        "count_tokens" => json!({"input_tokens": 100}),
        "countTokens" => json!({"totalTokens": 100}),
        // Codex tries a WebSocket first, and falls back to HTTP on this status.
        _ if head.headers.contains_key(header::UPGRADE) => {
            return failure(StatusCode::UPGRADE_REQUIRED, "not found");
        }
        _ => return failure(StatusCode::NOT_FOUND, "not found"),
    };
    json_response(StatusCode::OK, &body)
}

/// Sends the frames up to the reply's text at once, and the rest after `stall`.
fn event_stream((opening, closing): (String, String), stall: Duration) -> Response {
    let chunks =
        stream::iter([(Duration::ZERO, opening), (stall, closing)]).then(|(delay, chunk)| async move {
            sleep(delay).await;
            Ok::<_, Infallible>(chunk)
        });
    ([(header::CONTENT_TYPE, "text/event-stream")], Body::from_stream(chunks)).into_response()
}

fn failure(status: StatusCode, message: &str) -> Response {
    let error = json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}});
    json_response(status, &error)
}

fn json_response(status: StatusCode, body: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}
