//! Starting Grok. On a relay it runs in a stand-in for its home, since only a config file can define a model,
//! and its variables for another endpoint can send the user's own key there.

use std::path::Path;

use toml::{Table, Value, toml};

use super::{Grok, HOME, OWN_HOME};
use crate::launch::FirstPrompt;
use crate::{Api, Engine, KEY_VARIABLE, Key, LaunchPlan, Launcher, Mode, Relaying, Request, Route};

const RELAY_MODEL: &str = "paddock-relay";
const URL: &str = "PADDOCK_RELAY_URL";
const CONFIG: &str = "config.toml";
/// The tables of the user's config that come along. The others can hold keys, or name models.
#[rustfmt::skip]
const KEPT: &[&str] = &[
    "agent", "cli", "compat", "features", "hints", "hooks", "marketplace", "memory", "paths", "permission", "plugins",
    "privacy", "sandbox", "session", "shell_environment_policy", "skills", "tools", "toolset", "ui",
];
/// What the stand-in shares with the user's home. The login is not among them.
#[rustfmt::skip]
const LINKED: &[&str] = &[
    "AGENTS.md", "agents", "commands", "disabled-hooks", "hooks", "hooks-paths", "installed-plugins", "memory",
    "pager.toml", "plugins", "rules", "sandbox.toml", "settings.json", "skills", "trusted_folders.toml", "workflows",
];

pub(super) static LAUNCHER: Launcher = Launcher {
    // It takes `acceptEdits` and `plan` too, but they change nothing.
    modes: &[
        (Mode::Auto, &["--permission-mode", "auto"]),
        (Mode::Ask, &["--permission-mode", "default"]),
        (Mode::Bypass, &["--permission-mode", "bypassPermissions"]),
    ],
    mode_flags: &["--permission-mode", "--always-approve", "--yolo"],
    model_flags: &["--model", "-m"],
    prompt: FirstPrompt::Operand,
    preassign: Some("--session-id"),
    resume: &["--resume"],
    quit: "/exit",
    home_variables: &[(HOME, |home| Some(&home.config))],
    own_variables: &["GROK_HOOK_*", "GROK_SESSION_ID", "GROK_WORKSPACE_ROOT"],
    relay: Some(Relaying {
        api: Api::Chat,
        key_variable: KEY_VARIABLE,
        cost: Some(
            "On a relay Grok runs without the MCP servers and models of your config. On the way back it \
             rewrites your config.toml: the session's model becomes the default, and comments are lost.",
        ),
        cost_in_auto: None,
        variables: &[
            "XAI_API_KEY",
            "GROK_CODE_XAI_API_KEY",
            "GROK_AUTH*",
            "GROK_CONFIG*",
            "GROK_DEFAULT_MODEL",
            "GROK_DEPLOYMENT_KEY",
            "GROK_MODELS_*",
        ],
        apply: use_relay,
        gateway: |_, env, _| env.text(URL).map(str::to_owned),
    }),
    recall: None,
    finish,
};

fn config_in(home: &Path) -> Result<Table, String> {
    let file = home.join(CONFIG);
    match std::fs::read_to_string(&file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Some(Table::new()),
        text => text.ok().and_then(|text| text.parse().ok()),
    }
    // The parser's message would quote a line, which may hold a key.
    .ok_or_else(|| format!("{} cannot be read, so its rules would be lost: correct it first", file.display()))
}

fn text_at(config: &Table, path: &[&str]) -> Option<String> {
    let found = path[1..].iter().try_fold(config.get(path[0])?, |value, name| value.get(name))?;
    found.as_str().map(str::to_owned)
}

fn use_relay(request: &Request, route: &Route, plan: &mut LaunchPlan) -> Result<(), String> {
    let (own, model, url) = (Grok.home(request.env).config, route.needed_model(request)?, &*route.url);
    let policies = ["requirements.toml", "managed_config.toml"].map(|name| own.join(name));
    if let Some(policy) = policies.iter().find(|policy| policy.exists()) {
        return Err(format!("Grok cannot use a relay and keep the rules in {}", policy.display()));
    }
    let mut config = config_in(&own)?;
    config.retain(|name, _| KEPT.contains(&name));
    // Without `session_summary`, the relay is asked for one of xAI's models.
    config.extend(toml! {
        models = { default = RELAY_MODEL, session_summary = RELAY_MODEL }
        [model.paddock-relay]
        model = model
        base_url = url
        env_key = KEY_VARIABLE
    });
    let policy = config.entry("shell_environment_policy").or_insert(Table::new().into()).as_table_mut();
    if let Some(policy) = policy {
        // Its values can be keys.
        policy.remove("set");
        if let Value::Array(hidden) = policy.entry("exclude").or_insert(Value::Array(Vec::new())) {
            hidden.push(KEY_VARIABLE.into());
        }
    }
    let shared = LINKED.iter().filter(|name| own.join(name).exists()).chain([&super::sessions::FOLDER]);
    let (config, shared) = (config.to_string(), shared.collect::<Vec<_>>());
    // Agents share a stand-in only if they would each have made the same.
    let stand_in = request.folder.join(format!("grok-{}", Key::of(format!("{own:?}{shared:?}{config}"))));
    plan.links.extend(shared.iter().map(|name| (stand_in.join(name), own.join(name))));
    plan.files.push((stand_in.join(CONFIG), config.leak()));
    plan.set(URL, url);
    plan.set(HOME, &stand_in.to_string_lossy());
    plan.set(OWN_HOME, &own.to_string_lossy());
    plan.model = Some(RELAY_MODEL.to_owned());
    Ok(())
}

/// Grok saves the model of its flag as the user's default, so the flag is passed only where nothing else will do.
fn finish(request: &Request, plan: &mut LaunchPlan) -> Result<(), String> {
    match (request.route, request.resumed, request.back_to) {
        (Some(_), ..) => {}
        (_, None, _) => {
            plan.model.take().into_iter().for_each(|model| plan.set("GROK_DEFAULT_MODEL", &model))
        }
        (_, Some(resumed), None) => {
            drop(plan.model.take_if(|model| resumed.recalled.model.as_ref() == Some(model)))
        }
        // A session whose last model it does not know gets one of xAI's, whatever the default.
        (_, _, Some(before)) => {
            let config = config_in(&Grok.home(request.env).config).unwrap_or_default();
            let is_as_before = |name: &String| {
                before.model.is_none() || text_at(&config, &["model", name, "model"]) == before.model
            };
            let usual = text_at(&config, &["models", "default"]).filter(is_as_before);
            plan.model = plan.model.take().or(usual).or(before.model.clone());
        }
    }
    Ok(())
}
