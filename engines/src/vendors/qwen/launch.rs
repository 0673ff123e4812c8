//! Starting Qwen Code, on the user's own login or on a relay.

use std::path::Path;

use crate::launch::FirstPrompt;
use crate::{Api, Env, Home, LaunchPlan, Launcher, Mode, Relaying, Request, Route};

/// The layer of settings that outranks the user's and the project's.
const SYSTEM: &str = "QWEN_CODE_SYSTEM_SETTINGS_PATH";
const DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
const USUAL_SYSTEM: &str = match cfg!(target_os = "macos") {
    true => "/Library/Application Support/QwenCode/settings.json",
    false => "/etc/qwen-code/settings.json",
};
const OUR_SYSTEM: &str = "qwen-relay.json";
const URL: &str = "PADDOCK_RELAY_URL";
const MODEL: &str = "PADDOCK_RELAY_MODEL";

pub(super) static LAUNCHER: Launcher = Launcher {
    modes: &[
        (Mode::Auto, &["--approval-mode", "auto"]),
        (Mode::Ask, &["--approval-mode", "default"]),
        (Mode::Edits, &["--approval-mode", "auto-edit"]),
        (Mode::Plan, &["--approval-mode", "plan"]),
        (Mode::Bypass, &["--approval-mode", "yolo"]),
    ],
    mode_flags: &["--approval-mode", "-y", "--yolo"],
    model_flags: &["--model", "-m"],
    prompt: FirstPrompt::Flag("--prompt-interactive"),
    preassign: Some("--session-id"),
    resume: &["--resume"],
    quit: "/quit",
    home_variables: &[
        ("QWEN_HOME", |home| Some(&home.config)),
        ("QWEN_RUNTIME_DIR", |home| Some(&home.data)),
    ],
    own_variables: &[
        "QWEN_CODE",
        "QWEN_CODE_AGENT_ID",
        "QWEN_CODE_CLI",
        "QWEN_CODE_LAUNCHER_PID",
        "QWEN_CODE_MANAGED_NPM_*",
        "QWEN_CODE_MESSAGING_*",
        "QWEN_CODE_MODEL",
        "QWEN_CODE_MODEL_IDENTITY",
        "QWEN_CODE_NO_RELAUNCH",
        "QWEN_CODE_PRIVATE_*",
        "QWEN_CODE_PROJECT_DIR",
        "QWEN_CODE_PROMPT_ID",
        "QWEN_CODE_SESSION_ID",
        "QWEN_CODE_STARTUP_VERSION",
        "NODE_CHANNEL_*",
    ],
    relay: Some(Relaying {
        api: Api::Chat,
        // One of the few that Qwen keeps from its commands and hooks. Only clients of `qwen serve` read it.
        key_variable: "QWEN_DAEMON_TOKEN",
        cost: None,
        cost_in_auto: None,
        variables: &[URL, MODEL, "OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL"],
        apply: use_relay,
        gateway,
    }),
    recall: None,
    finish: |_, _| Ok(()),
};

/// A provider of the user's with the model's name would silently beat any variable, and one with no URL would
/// send its own key to ours. So the relay is a provider itself, in settings that replace the user's providers,
/// headers and side models, and leave their rules.
fn use_relay(request: &Request, route: &Route, plan: &mut LaunchPlan) -> Result<(), String> {
    let model = route.needed_model(request)?;
    let system = request.env.path(SYSTEM).filter(|file| !file.ends_with(OUR_SYSTEM));
    let system = system.as_deref().unwrap_or(Path::new(USUAL_SYSTEM));
    if system.exists() {
        return Err(format!("Qwen Code cannot use a relay without losing the rules in {}", system.display()));
    }
    if request.env.get(DEFAULTS).is_none() {
        plan.set(DEFAULTS, &system.with_file_name("system-defaults.json").to_string_lossy());
    }
    if plan.args.iter().any(|arg| arg == "--bare") {
        return Err("with --bare, Qwen Code ignores the settings that lead to a relay".to_owned());
    }
    let ours = request.folder.join(OUR_SYSTEM);
    plan.set(SYSTEM, &ours.to_string_lossy());
    plan.files.push((ours, include_str!("../../../templates/qwen/relay.json")));
    plan.set(URL, &route.url);
    plan.set(MODEL, &model);
    let logins = ["--auth-type", "--fallback-model", "--openai-api-key", "--openai-base-url"];
    plan.args = super::PROGRAM.without(&plan.args, &logins);
    plan.push(["--auth-type", "openai"]);
    plan.model = Some(model);
    Ok(())
}

fn gateway(args: &[String], env: &Env, _: &Home) -> Option<String> {
    let relay = env.text(URL).filter(|_| env.get(SYSTEM).is_some());
    let given = || crate::program::values(args, &["--openai-base-url"]).last();
    relay.or_else(given).or(env.text("OPENAI_BASE_URL")).map(str::to_owned)
}
