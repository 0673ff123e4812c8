//! Starting Claude, on the user's own login or on a relay.

use std::path::Path;

use serde::Deserialize;

use crate::install::parse_settings;
use crate::launch::FirstPrompt;
use crate::{
    Api, Engine, Env, Home, LaunchPlan, Launcher, Mode, OneShot, Recalled, Relaying, Request, Resumed, Route,
};

const BASE_URL: &str = "ANTHROPIC_BASE_URL";
/// Makes the environment's provider beat the one in the settings, and hides its key from commands and hooks.
const MANAGED: &str = "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST";
/// The models of titles, summaries and sub-agents, which a relay with one model must be asked for too.
const OTHER_MODELS: [&str; 5] = [
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL",
];

pub(super) static LAUNCHER: Launcher = Launcher {
    modes: &[
        (Mode::Auto, &["--permission-mode", "auto"]),
        (Mode::Ask, &["--permission-mode", "manual"]),
        (Mode::Edits, &["--permission-mode", "acceptEdits"]),
        (Mode::Plan, &["--permission-mode", "plan"]),
        (Mode::Bypass, &["--permission-mode", "bypassPermissions"]),
    ],
    mode_flags: &["--permission-mode", "--dangerously-skip-permissions"],
    model_flags: &["--model"],
    prompt: FirstPrompt::Operand,
    preassign: Some("--session-id"),
    resume: &["--resume"],
    quit: "/exit",
    home_variables: &[("CLAUDE_CONFIG_DIR", |home| Some(&home.config))],
    own_variables: &[
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_PID",
        "CLAUDE_PROJECT_DIR",
    ],
    relay: Some(Relaying {
        api: Api::Messages,
        key_variable: "ANTHROPIC_AUTH_TOKEN",
        cost: None,
        cost_in_auto: Some(
            "Claude's auto mode checks commands on Anthropic's server. \
             Most gateways do not pass that on, so it will ask you more often.",
        ),
        variables: &["ANTHROPIC_*", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_OAUTH_TOKEN", MANAGED],
        apply: use_relay,
        gateway,
    }),
    recall: Some(recall),
    finish,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    model: Option<String>,
    env: SettingsEnv,
}

#[derive(Default, Deserialize)]
struct SettingsEnv {
    #[serde(rename = "ANTHROPIC_BASE_URL")]
    base_url: Option<String>,
}

fn settings_in(file: &Path) -> Settings {
    std::fs::read_to_string(file).ok().and_then(|text| parse_settings(&text)).unwrap_or_default()
}

fn use_relay(_: &Request, route: &Route, plan: &mut LaunchPlan) -> Result<(), String> {
    plan.set(MANAGED, "1");
    plan.set(BASE_URL, &route.url);
    if let Some(model) = &route.model {
        OTHER_MODELS.into_iter().for_each(|name| plan.set(name, model));
        plan.model = Some(model.clone());
    }
    Ok(())
}

/// A resumed session keeps its last model, which the user's own login may not have.
fn finish(request: &Request, plan: &mut LaunchPlan) -> Result<(), String> {
    if let Some(own) = request.back_to.filter(|_| plan.model.is_none()) {
        let configured = || {
            let named = request.env.text("ANTHROPIC_MODEL").map(str::to_owned);
            named.or(settings_in(&super::Claude.home(request.env).config.join("settings.json")).model)
        };
        plan.model = Some(own.model.clone().or_else(configured).unwrap_or("default".to_owned()));
    }
    Ok(())
}

pub(super) fn aim(session: &Resumed, own: &[String], run: &mut OneShot) -> Option<()> {
    run.push(&["--print", "--no-session-persistence", "--safe-mode", "--strict-mcp-config", "--tools", ""]);
    run.keep(own, &["--settings"]);
    run.keep(own, &["--setting-sources"]);
    let model = session.recalled.model.as_deref()?;
    run.push(&["--model", model]);
    // Its transcript names no provider, but another maker's model can only have come through a gateway.
    let home = super::Claude.home(&run.env);
    let is_configured = settings_in(&home.config.join("settings.json")).env.base_url.is_some();
    (model.contains("claude") || is_configured || gateway(&run.args, &run.env, &home).is_some()).then_some(())
}

fn gateway(args: &[String], env: &Env, home: &Home) -> Option<String> {
    let in_environment = env.text(BASE_URL).map(str::to_owned);
    if env.get(MANAGED).is_some() {
        return in_environment;
    }
    let given = crate::program::values(args, &["--settings"]).last().map(|settings| {
        parse_settings(settings).unwrap_or_else(|| settings_in(&env.resolve(Path::new(settings))))
    });
    let is_overruled = || settings_in(&home.config.join("settings.json")).env.base_url.is_some();
    given.and_then(|settings| settings.env.base_url).or(in_environment.filter(|_| !is_overruled()))
}

fn recall(line: &[u8], recalled: &mut Recalled) {
    #[derive(Deserialize)]
    struct Record<'a> {
        #[serde(rename = "permissionMode")]
        mode: Option<&'a str>,
    }
    if let Ok(Record { mode: Some(mode) }) = serde_json::from_slice(line) {
        let flag = if mode == "default" { "manual" } else { mode };
        recalled.mode = LAUNCHER.modes.iter().find(|(_, words)| words[1] == flag).map(|(mode, _)| *mode);
    }
}
