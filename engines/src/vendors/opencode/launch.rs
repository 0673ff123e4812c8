//! Starting OpenCode.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::Edition;
use crate::install::parse_settings;
use crate::launch::FirstPrompt;
use crate::read::sqlite;
use crate::{
    Api, Env, Home, KEY_VARIABLE, LaunchPlan, Launcher, Mode, OneShot, Relaying, Request, Resumed, Route,
};

/// A provider of our own, so that no stored key or header is merged into it.
const PROVIDER: &str = "paddock-relay";

const MODEL_FLAGS: &[&str] = &["--model", "-m"];

pub(crate) const fn launcher<E: Edition>() -> Launcher {
    Launcher {
        modes: const {
            &[
                (Mode::Auto, &["--auto"]),
                (Mode::Ask, &[E::ASKING[0]]),
                (Mode::Edits, &[E::ASKING[1]]),
                (Mode::Plan, &["--agent", "plan"]),
                // Its flags for skipping permissions are other names for this one.
                (Mode::Bypass, &["--auto"]),
            ]
        },
        mode_flags: &["--auto", "--yolo", "--dangerously-skip-permissions"],
        model_flags: MODEL_FLAGS,
        prompt: FirstPrompt::Flag("--prompt"),
        preassign: None,
        resume: &["--session"],
        quit: "/exit",
        home_variables: &[
            ("XDG_CONFIG_HOME", |home| home.config.parent()),
            ("XDG_DATA_HOME", |home| home.data.parent().filter(|data| data.ends_with(E::NAME))?.parent()),
            (E::DATABASE_VARIABLE, |home| Some(Path::new(&home.data))),
        ],
        own_variables: E::OWN_VARIABLES,
        relay: Some(Relaying {
            api: Api::Chat,
            key_variable: KEY_VARIABLE,
            cost: None,
            cost_in_auto: None,
            variables: &[E::OVERLAY],
            apply: use_relay::<E>,
            gateway: gateway::<E>,
        }),
        recall: None,
        finish: finish::<E>,
    }
}

fn use_relay<E: Edition>(request: &Request, route: &Route, plan: &mut LaunchPlan) -> Result<(), String> {
    let name = route.needed_model(request)?;
    let model = format!("{PROVIDER}/{name}");
    let mut overlay: Map<String, Value> = match request.env.text(E::OVERLAY) {
        Some(text) => parse_settings(text).ok_or(format!("{} is not a JSON object", E::OVERLAY))?,
        None => Map::new(),
    };
    let plugin = request.folder.join("opencode-relay.js");
    let mut plugins = overlay.get("plugin").and_then(Value::as_array).cloned().unwrap_or_default();
    plugins.extend(url::Url::from_file_path(&plugin).map(|url| Value::from(url.as_str())));
    plan.files.push((plugin, include_str!("../../../templates/opencode/relay.js")));
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": route.url, "apiKey": format!("{{env:{KEY_VARIABLE}}}")},
        "models": {name: {}},
    });
    let ours = [
        // Without this, a resumed session silently stays with its last provider.
        ("enabled_providers", json!([PROVIDER])),
        ("provider", json!({PROVIDER: provider})),
        ("model", json!(model)),
        ("small_model", json!(model)),
        ("plugin", json!(plugins)),
    ];
    overlay.extend(ours.map(|(name, value)| (name.to_owned(), value)));
    plan.set(E::OVERLAY, &Value::from(overlay).to_string());
    plan.model = Some(model);
    Ok(())
}

/// Plan mode is an agent, and OpenCode takes only one.
pub(crate) fn finish<E: Edition>(request: &Request, plan: &mut LaunchPlan) -> Result<(), String> {
    if request.mode == Some(Mode::Plan) {
        plan.args = E::PROGRAM.without(&plan.args, &["--agent"]);
        plan.push(["--agent", "plan"]);
    }
    Ok(())
}

fn gateway<E: Edition>(args: &[String], env: &Env, _: &Home) -> Option<String> {
    let overlay: Value = parse_settings(env.text(E::OVERLAY)?)?;
    let providers = overlay["provider"].as_object()?;
    let model = crate::program::values(args, MODEL_FLAGS).last().or(overlay["model"].as_str());
    let provider = match model.and_then(|model| model.split_once('/')) {
        Some((id, _)) => providers.get(id)?,
        None => providers.values().next().filter(|_| providers.len() == 1)?,
    };
    Some(provider.pointer("/options/baseURL")?.as_str()?.to_owned())
}

pub(super) fn aim<E: Edition>(session: &Resumed, _: &[String], run: &mut OneShot) -> Option<()> {
    let sql = "SELECT (data ->> 'providerID') || '/' || (data ->> 'modelID') FROM message
               WHERE session_id = ? AND data ->> 'role' = 'assistant' ORDER BY time_created DESC LIMIT 1";
    let (db, _) = sqlite::open(&session.transcript).ok()?;
    let model: String = db.query_row(sql, [&session.id], |row| row.get(0)).ok()?;
    // A title that is given costs no request, and a tool that is denied is not offered.
    run.push(&["run", "--pure", "--title", "recap", "--model", &model]);
    run.env.set(E::DATABASE_VARIABLE, ":memory:");
    // A rule of the user's for one tool can come after the rule for all.
    let tools = ["*", "bash", "edit", "read", "glob", "grep", "task", "skill", "webfetch", "websearch"];
    let denied = Value::from_iter(tools.map(|tool| (tool, "deny")));
    run.env.set(E::ASKING[0].split_once('=')?.0, denied.to_string());
    Some(())
}
