//! Starting Hermes. A mode or a relay is set by a config that it lays over the user's. Each way to a relay by
//! variables alone is either ignored, or sends the user's own key there.

use std::path::Path;

use serde_json::json;

use crate::install::yaml_setting;
use crate::launch::FirstPrompt;
use crate::{Api, Engine, Key, LaunchPlan, Launcher, Mode, Relaying, Request, Route};

const PROVIDER: &str = "paddock-relay";
const URL: &str = "PADDOCK_RELAY_URL";
/// Hermes keeps a variable with a name of this form from its commands, and so from their saved shell.
const KEY: &str = "AUXILIARY_PADDOCK_RELAY_API_KEY";
const APPROVALS: &str = "PADDOCK_HERMES_APPROVALS";
/// Names the overlay's folder, in place of an administrator's.
const OVERLAY: &str = "HERMES_MANAGED_DIR";
const ADMINISTRATORS: &str = "/etc/hermes";

pub(super) static LAUNCHER: Launcher = Launcher {
    // It never asks about an edit, and about a command only if that looks dangerous.
    modes: &[
        (Mode::Auto, &["PADDOCK_HERMES_APPROVALS=smart"]),
        (Mode::Edits, &["PADDOCK_HERMES_APPROVALS=manual"]),
        (Mode::Bypass, &["--yolo"]),
    ],
    mode_flags: &["--yolo"],
    model_flags: &["--model", "-m"],
    prompt: FirstPrompt::Typed,
    preassign: None,
    resume: &["--resume"],
    quit: "/exit",
    home_variables: &[(super::HOME, |home| Some(&home.config))],
    own_variables: &["HERMES_INTERACTIVE", "HERMES_QUIET", "HERMES_SESSION_*", "HERMES_YOLO_MODE"],
    relay: Some(Relaying {
        api: Api::Chat,
        key_variable: KEY,
        cost: None,
        cost_in_auto: None,
        variables: &[],
        apply: use_relay,
        gateway: |_, env, _| env.text(URL).map(str::to_owned),
    }),
    recall: None,
    finish,
};

fn use_relay(request: &Request, route: &Route, plan: &mut LaunchPlan) -> Result<(), String> {
    plan.args = super::PROGRAM.without(&plan.args, &["--provider"]);
    plan.push(["--provider", PROVIDER]);
    plan.set(URL, &route.url);
    plan.model = Some(route.needed_model(request)?);
    Ok(())
}

fn finish(request: &Request, plan: &mut LaunchPlan) -> Result<(), String> {
    // Some of its flags are known only after this subcommand.
    if plan.args.first().is_some_and(|first| first == "chat") {
        plan.args.remove(0);
    }
    plan.opening.insert(0, "chat".to_owned());

    let config = std::fs::read_to_string(super::Hermes.home(request.env).config.join("config.yaml"));
    let usual =
        yaml_setting(&config.unwrap_or_default(), &["approvals", "mode"]).unwrap_or("smart".to_owned());
    let mut overlay = serde_json::Map::new();
    if let Some(mode) = plan.env.text(APPROVALS).filter(|mode| *mode != usual) {
        overlay.insert("approvals".into(), json!({"mode": mode}));
    }
    if let Some(route) = request.route {
        overlay.insert("providers".into(), json!({PROVIDER: {"base_url": route.url, "key_env": KEY}}));
    }
    if overlay.is_empty() {
        return Ok(());
    }
    if request.env.get(OVERLAY).is_some() || Path::new(ADMINISTRATORS).exists() {
        return Err(format!(
            "Hermes would lose its administrator's settings ({ADMINISTRATORS}, or {OVERLAY}): \
             start it on its own login, and in the mode that its config has"
        ));
    }
    // JSON is YAML too.
    let text = json!(overlay).to_string();
    let folder = request.folder.join(format!("hermes-{}", Key::of(&text)));
    plan.set(OVERLAY, &folder.to_string_lossy());
    plan.files.push((folder.join("config.yaml"), text.leak()));
    Ok(())
}
