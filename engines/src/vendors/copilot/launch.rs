//! Starting Copilot. Its auto mode can only be chosen from within, and at the cost of a saved setting.

use serde::Deserialize;

use crate::launch::FirstPrompt;
use crate::{Api, LaunchPlan, Launcher, Mode, Recalled, Relaying, Request, Route};

const BASE_URL: &str = "COPILOT_PROVIDER_BASE_URL";

pub(super) static LAUNCHER: Launcher = Launcher {
    modes: &[
        (Mode::Ask, &["--mode", "interactive"]),
        (Mode::Edits, &["--mode", "interactive", "--allow-tool=write"]),
        (Mode::Plan, &["--mode", "plan"]),
        (Mode::Bypass, &["--allow-all"]),
    ],
    mode_flags: &["--mode", "--plan", "--autopilot", "--allow-all", "--allow-all-tools", "--yolo"],
    model_flags: &["--model"],
    prompt: FirstPrompt::Flag("--interactive"),
    preassign: Some("--session-id"),
    resume: &["--resume"],
    quit: "/exit",
    home_variables: &[("COPILOT_HOME", |home| Some(&home.config))],
    own_variables: &["COPILOT_AGENT_SESSION_ID", "COPILOT_CLI", "COPILOT_LOADER_PID", "COPILOT_PROJECT_DIR"],
    relay: Some(Relaying {
        api: Api::Chat,
        key_variable: "COPILOT_PROVIDER_API_KEY",
        cost: None,
        cost_in_auto: None,
        // A bearer token, a key command and headers each outrank the key.
        variables: &["COPILOT_PROVIDER_*", "COPILOT_MODEL"],
        apply: use_relay,
        gateway: |_, env, _| env.text(BASE_URL).map(str::to_owned),
    }),
    recall: Some(recall),
    finish,
};

fn use_relay(request: &Request, route: &Route, plan: &mut LaunchPlan) -> Result<(), String> {
    plan.set(BASE_URL, &route.url);
    plan.model = Some(route.needed_model(request)?);
    Ok(())
}

fn finish(request: &Request, plan: &mut LaunchPlan) -> Result<(), String> {
    if request.mode.is_some_and(|mode| mode < Mode::Bypass) {
        if request.resumed.is_some_and(|resumed| resumed.recalled.mode == Some(Mode::Bypass)) {
            return Err("Copilot resumes this session in Allow All, whatever it is told: \
                        pass --mode bypass, then choose Manual Approval in its /permissions"
                .to_owned());
        }
        plan.env.remove(&["COPILOT_ALLOW_ALL"]);
    }
    if let Some(Recalled { model: Some(model), provider, .. }) = request.back_to {
        plan.model.get_or_insert(provider.as_ref().map_or(model.clone(), |name| format!("{name}/{model}")));
    }
    Ok(())
}

fn recall(line: &[u8], recalled: &mut Recalled) {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
    struct Record<'a> {
        agent_id: Option<&'a str>,
        data: Data<'a>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Data<'a> {
        allow_all_permissions: Option<bool>,
        new_mode: Option<&'a str>,
        usage: Option<Model>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Model {
        model: String,
        model_display_name: String,
    }
    let Ok(Record { agent_id: None, data }) = serde_json::from_slice(line) else { return };
    recalled.mode = match (data.allow_all_permissions, data.new_mode) {
        (Some(allows_all), _) => Some(if allows_all { Mode::Bypass } else { Mode::Ask }),
        _ if recalled.mode == Some(Mode::Bypass) => recalled.mode,
        (_, Some(mode)) => (mode == "plan").then_some(Mode::Plan),
        _ => recalled.mode,
    };
    // A model in `providers.json` is chosen as `provider/model`.
    if let Some(Model { model, model_display_name: shown }) = data.usage {
        recalled.provider = shown.strip_suffix(&format!("/{model}")).map(str::to_owned);
    }
}
