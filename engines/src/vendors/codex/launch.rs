//! Starting Codex. A thread is bound to its provider, so it changes provider only by a fork.

use serde::Deserialize;
use serde_json::value::RawValue;
use toml::{Table, Value};

use crate::launch::FirstPrompt;
use crate::{
    Api, Engine, Env, Home, KEY_VARIABLE, LaunchPlan, Launcher, Mode, OneShot, Recalled, Relaying, Request,
    Resumed, Route,
};

const RELAY_PROVIDER: &str = "paddock";
const BUILT_IN_PROVIDER: &str = "openai";
/// On the shared server a turn outlives its pane, and uses the server's environment.
const OWN_PROCESS: &str = "--no-daemon";
/// Codex has no one switch for all its tools.
const TOOL_FEATURES: [&str; 15] = [
    "shell_tool",
    "unified_exec",
    "shell_snapshot",
    "hooks",
    "apps",
    "plugins",
    "multi_agent",
    "view_image",
    "goals",
    "image_generation",
    "browser_use",
    "computer_use",
    "sleep_tool",
    "multi_agent_v2",
    // Its newer models are offered a script tool whatever is set. Without its host, that runs nothing.
    "code_mode_host",
];
const TOOL_SETTINGS: [&str; 3] =
    ["web_search=disabled", "agents.enabled=false", "tools.experimental_request_user_input.enabled=false"];

pub(super) static LAUNCHER: Launcher = Launcher {
    modes: &[
        (Mode::Auto, &["--approve-for-me"]),
        (Mode::Ask, &["--sandbox", "read-only", "--ask-for-approval", "on-request"]),
        (Mode::Edits, &["--sandbox", "workspace-write", "--ask-for-approval", "on-request"]),
        (Mode::Bypass, &["--dangerously-bypass-approvals-and-sandbox"]),
    ],
    mode_flags: &[
        "-s",
        "--sandbox",
        "-a",
        "--ask-for-approval",
        "--approve-for-me",
        "--full-auto",
        "--yolo",
        "--dangerously-bypass-approvals-and-sandbox",
    ],
    model_flags: &["--model", "-m"],
    prompt: FirstPrompt::Operand,
    preassign: None,
    resume: &["resume"],
    quit: "/quit",
    home_variables: &[("CODEX_HOME", |home| Some(&home.config))],
    own_variables: &["CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX*", "CODEX_CI"],
    relay: Some(Relaying {
        api: Api::Responses,
        key_variable: KEY_VARIABLE,
        cost: Some("Codex changes provider only by forking, so the conversation gets a new session id."),
        cost_in_auto: None,
        variables: &[],
        apply: use_relay,
        gateway,
    }),
    recall: Some(recall),
    finish,
};

fn use_relay(_: &Request, route: &Route, plan: &mut LaunchPlan) -> Result<(), String> {
    let url = Value::from(&*route.url);
    let provider =
        format!(r#"{{name="relay",base_url={url},wire_api="responses",env_key="{KEY_VARIABLE}"}}"#);
    plan.push(["-c", &format!("model_providers.{RELAY_PROVIDER}={provider}")]);
    // Or Codex shows the key to its commands, and writes it into a shell snapshot.
    plan.push(["-c", &format!(r#"shell_environment_policy.set.{KEY_VARIABLE}="""#)]);
    plan.model = route.model.clone().or(plan.model.take());
    Ok(())
}

fn finish(request: &Request, plan: &mut LaunchPlan) -> Result<(), String> {
    let bound = request.resumed.and_then(|resumed| resumed.recalled.provider.as_deref());
    let provider = if request.route.is_some() {
        Some(RELAY_PROVIDER.to_owned())
    } else if bound == Some(RELAY_PROVIDER) || request.back_to.is_some() {
        let own = request.back_to.cloned().unwrap_or_default();
        let config = config(request.env);
        let overrides = overrides(request.args);
        let setting = |name| Some(overrides.get(name).or(config.get(name))?.as_str()?.to_owned());
        plan.model = plan.model.take().or(own.model).or(setting("model"));
        Some(own.provider.or(setting("model_provider")).unwrap_or(BUILT_IN_PROVIDER.to_owned()))
    } else {
        None
    };
    if let Some(provider) = &provider {
        plan.push(["-c", &format!("model_provider={}", Value::from(&**provider))]);
    }
    let forks = request.resumed.is_some() && provider.is_some() && provider.as_deref() != bound;
    if forks {
        (plan.opening[0], plan.session) = ("fork".to_owned(), None);
    }
    plan.args.retain(|arg| arg != OWN_PROCESS);
    // The server keeps a thread locked for a minute after its last client has gone.
    if forks || !request.resumed.is_some_and(|resumed| resumed.is_held) {
        plan.push([OWN_PROCESS]);
    }
    Ok(())
}

pub(super) fn aim(session: &Resumed, own: &[String], run: &mut OneShot) -> Option<()> {
    run.push(&["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]);
    run.keep(own, &["--config", "-c"]);
    run.keep(own, &["--profile", "-p"]);
    let features = TOOL_FEATURES.map(|feature| format!("features.{feature}=false"));
    // An empty table would be merged with the user's, so each server is switched off by name.
    let config = config(&run.env);
    let servers = config.get("mcp_servers").and_then(Value::as_table).into_iter().flat_map(Table::keys);
    let servers = servers.map(|name| format!("mcp_servers.{name}.enabled=false"));
    let provider = format!("model_provider={}", Value::from(session.recalled.provider.as_deref()?));
    for setting in
        features.into_iter().chain(servers).chain(TOOL_SETTINGS.map(str::to_owned)).chain([provider])
    {
        run.push(&["--config", &setting]);
    }
    run.push(&["--model", session.recalled.model.as_deref()?, "-"]);
    Some(())
}

fn config(env: &Env) -> Table {
    let text = std::fs::read_to_string(super::Codex.home(env).config.join("config.toml"));
    text.ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// What the `-c` flags set. Codex takes a value that is not TOML as a string.
fn overrides(args: &[String]) -> Table {
    let pairs = crate::program::values(args, &["-c", "--config"]).filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, text)| (name.trim().to_owned(), text.parse().unwrap_or(Value::from(text)))).collect()
}

fn gateway(args: &[String], _: &Env, _: &Home) -> Option<String> {
    let overrides = overrides(args);
    let url = match overrides.get("model_provider").and_then(Value::as_str) {
        None | Some(BUILT_IN_PROVIDER) => overrides.get("openai_base_url"),
        Some(id) => (overrides.get(&format!("model_providers.{id}.base_url")))
            .or_else(|| overrides.get(&format!("model_providers.{id}"))?.get("base_url")),
    };
    Some(url?.as_str()?.to_owned())
}

fn recall(line: &[u8], recalled: &mut Recalled) {
    #[derive(Deserialize)]
    struct Record<'a> {
        r#type: &'a str,
        #[serde(borrow)]
        payload: Payload<'a>,
    }
    #[derive(Deserialize)]
    struct Payload<'a> {
        model_provider: Option<String>,
        #[serde(borrow)]
        approval_policy: Option<&'a RawValue>,
        approvals_reviewer: Option<&'a str>,
        sandbox_policy: Option<Sandbox<'a>>,
    }
    #[derive(Deserialize)]
    struct Sandbox<'a> {
        r#type: &'a str,
    }
    let Ok(Record { r#type, payload }) = serde_json::from_slice(line) else { return };
    match (r#type, payload.sandbox_policy) {
        ("session_meta", _) if recalled.provider.is_none() => recalled.provider = payload.model_provider,
        ("turn_context", Some(sandbox)) => {
            recalled.mode = match (sandbox.r#type, payload.approvals_reviewer) {
                _ if payload.approval_policy.is_some_and(|policy| policy.get() == r#""untrusted""#) => {
                    Some(Mode::Ask)
                }
                ("read-only", _) => Some(Mode::Ask),
                ("workspace-write", Some("auto_review")) => Some(Mode::Auto),
                ("workspace-write", _) => Some(Mode::Edits),
                _ => None,
            }
        }
        _ => {}
    }
}
