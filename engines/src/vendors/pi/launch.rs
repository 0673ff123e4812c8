//! Starting Pi. It has no permission modes: every tool that it is given runs unasked.

use serde::Deserialize;

use crate::launch::FirstPrompt;
use crate::{
    Api, KEY_VARIABLE, LaunchPlan, Launcher, Mode, OneShot, Recalled, Relaying, Request, Resumed, Route,
};

/// The names that the relay's extension uses.
const PROVIDER: &str = "paddock-relay";
const URL: &str = "PADDOCK_RELAY_URL";
const MODEL: &str = "PADDOCK_RELAY_MODEL";

pub(super) static LAUNCHER: Launcher = Launcher {
    modes: &[(Mode::Plan, &["--tools", "read,grep,find,ls"]), (Mode::Bypass, &[])],
    mode_flags: &["--tools", "-t"],
    model_flags: &["--model"],
    prompt: FirstPrompt::Operand,
    preassign: Some("--session-id"),
    resume: &["--session"],
    quit: "/quit",
    home_variables: &[
        ("PI_CODING_AGENT_DIR", |home| Some(&home.config)),
        ("PI_CODING_AGENT_SESSION_DIR", |home| Some(&home.data)),
    ],
    own_variables: &["PI_SESSION_ID", "PI_SESSION_FILE"],
    relay: Some(Relaying {
        api: Api::Chat,
        key_variable: KEY_VARIABLE,
        cost: None,
        cost_in_auto: None,
        variables: &[],
        apply: use_relay,
        gateway: |_, env, _| env.text(URL).map(str::to_owned),
    }),
    recall: Some(recall),
    finish,
};

fn use_relay(request: &Request, route: &Route, plan: &mut LaunchPlan) -> Result<(), String> {
    let model = route.needed_model(request)?;
    let extension = request.folder.join("pi-relay.js");
    plan.args = super::PROGRAM.without(&plan.args, &["--provider", "--api-key"]);
    plan.push(["--extension", &extension.to_string_lossy()]);
    plan.files.push((extension, include_str!("../../../templates/pi/relay.js")));
    plan.set(URL, &route.url);
    plan.set(MODEL, &model);
    plan.model = Some(format!("{PROVIDER}/{model}"));
    Ok(())
}

fn finish(request: &Request, plan: &mut LaunchPlan) -> Result<(), String> {
    // An id is looked for in one directory only, and elsewhere brings an offer to fork.
    if let Some(resumed) = request.resumed {
        plan.opening[1] = resumed.transcript.to_string_lossy().into_owned();
    }
    if let Some(Recalled { model: Some(model), provider: Some(provider), .. }) = request.back_to {
        plan.model.get_or_insert(format!("{provider}/{model}"));
    }
    Ok(())
}

pub(super) fn aim(session: &Resumed, _: &[String], run: &mut OneShot) -> Option<()> {
    run.push(&[
        "--print",
        "--no-session",
        "--no-tools",
        "--no-extensions",
        "--no-mcp",
        "--no-skills",
        "--no-context-files",
    ]);
    run.push(&[
        "--provider",
        session.recalled.provider.as_deref()?,
        "--model",
        session.recalled.model.as_deref()?,
    ]);
    Some(())
}

fn recall(line: &[u8], recalled: &mut Recalled) {
    #[derive(Deserialize)]
    struct Record {
        message: Reply,
    }
    #[derive(Deserialize)]
    struct Reply {
        provider: String,
    }
    if let Ok(Record { message }) = serde_json::from_slice(line) {
        recalled.provider = Some(message.provider);
    }
}
