use anyhow::{Result, anyhow, bail, ensure};
use paddock_engines::{Api, Env};
use serde::Serialize;
use serde_json::json;

use super::Context;
use crate::config::{Config, edit};
use crate::panes::relays::{Relay, Settings};
use crate::ui::{self, Cell, Table};

const APIS: [Api; 3] = [Api::Messages, Api::Responses, Api::Chat];

/// Add, list, remove or test the API relays that agents can use
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a relay into the config. Its key is not stored, and no request is made
    Add {
        /// What to call it
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// List the relays
    Ls,
    /// Take a relay out of the config
    Rm {
        /// The relay
        name: String,
    },
    /// Try a relay's key on each API. This spends no tokens
    Check {
        /// The relays; all if none is named
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    url: String,
    anthropic_url: String,
    openai_url: String,
    model: Option<&'a str>,
    /// Null if a command prints the key. The command is not shown, in case the key was written into it.
    key_env: Option<&'a str>,
}

impl Listed<'_> {
    fn of(relay: &Relay) -> Listed<'_> {
        Listed {
            name: &relay.name,
            url: relay.address(),
            anthropic_url: relay.url(Api::Messages),
            openai_url: relay.url(Api::Responses),
            model: relay.model.as_deref(),
            key_env: relay.key_env(),
        }
    }
}

#[derive(Serialize)]
struct Checked<'a> {
    name: &'a str,
    /// At least one API works.
    ok: bool,
    /// Why no request could be made.
    error: Option<String>,
    apis: Vec<Tried>,
}

#[derive(Serialize)]
struct Tried {
    api: Api,
    url: String,
    ok: bool,
    error: Option<String>,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    match args.action {
        Action::Add { name, settings } => add(context, &name, &settings),
        Action::Ls => list(context),
        Action::Rm { name } => remove(context, &name),
        Action::Check { names } => check(context, &names),
    }
}

fn add(context: &mut Context, name: &str, settings: &Settings) -> Result<()> {
    let relay = Relay::new(name, settings).map_err(|fault| match fault.setting {
        Some(setting) => anyhow!("--{}: {}", setting.replace('_', "-"), fault.reason),
        None => anyhow!(fault.reason),
    })?;
    edit::add_relay(&context.folders.config_file, name, settings)?;
    if context.ui.json {
        return context.ui.json(&Listed::of(&relay));
    }
    context
        .ui
        .line(ui::PLAIN, &format!("Added relay {name} to {}.", context.folders.config_file.display()))?;
    context.ui.flush()?;
    let is_unset = relay.key_env().is_some_and(|variable| context.env.get(variable).is_none());
    let first = if is_unset { "Its key's variable is not set here. Export it, then test" } else { "Test" };
    ui::hint(&format!("{first} it with `paddock relay check {name}`."));
    Ok(())
}

fn list(context: &mut Context) -> Result<()> {
    let config = Config::load(&context.folders.config_file)?;
    let relays: Vec<Listed> = config.relays.values().map(Listed::of).collect();
    if context.ui.json {
        return context.ui.json(&relays);
    }
    if relays.is_empty() {
        ui::hint("There is no relay yet. Add one with `paddock relay add NAME --url URL --key-env VAR`.");
        return Ok(());
    }
    let row = |relay: &Listed| {
        let key = relay.key_env.map_or_else(|| "command".to_owned(), |variable| format!("${variable}"));
        [relay.name, &key, relay.model.unwrap_or("-"), &relay.url].map(Cell::plain)
    };
    Table { headings: ["NAME", "KEY", "MODEL", "URL"], rows: relays.iter().map(row).collect() }
        .print(&mut context.ui)
}

fn remove(context: &mut Context, name: &str) -> Result<()> {
    edit::remove_relay(&context.folders.config_file, name)?;
    if context.ui.json {
        return context.ui.json(&json!({"name": name, "removed": true}));
    }
    context.ui.line(ui::PLAIN, &format!("Removed relay {name}."))
}

fn check(context: &mut Context, names: &[String]) -> Result<()> {
    let config = Config::load(&context.folders.config_file)?;
    let relays: Vec<&Relay> = match names {
        [] if config.relays.is_empty() => {
            bail!("there is no relay to check: add one with `paddock relay add`")
        }
        [] => config.relays.values().collect(),
        names => names.iter().map(|name| config.relay(name)).collect::<Result<_>>()?,
    };
    let mut results = Vec::new();
    // One at a time, since a key command may ask for a password.
    for relay in relays {
        let checked = try_apis(relay, &context.env);
        if !context.ui.json {
            print(&mut context.ui, &checked)?;
        }
        results.push(checked);
    }
    if context.ui.json {
        context.ui.json(&results)?;
    }
    let failed: Vec<&str> =
        results.iter().filter(|checked| !checked.ok).map(|checked| checked.name).collect();
    ensure!(failed.is_empty(), "no API works at {}", failed.join(", "));
    Ok(())
}

fn try_apis<'a>(relay: &'a Relay, env: &Env) -> Checked<'a> {
    let key = &match relay.key(env) {
        Ok(key) => key,
        Err(error) => {
            return Checked {
                name: &relay.name,
                ok: false,
                error: Some(error.root_cause().to_string()),
                apis: Vec::new(),
            };
        }
    };
    let try_one = |api| {
        let error = relay.check(api, key).err().map(|error| error.root_cause().to_string());
        Tried { api, url: relay.url(api), ok: error.is_none(), error }
    };
    let apis = std::thread::scope(|threads| {
        APIS.map(|api| threads.spawn(move || try_one(api)))
            .map(|thread| thread.join().expect("a check does not panic"))
    });
    Checked { name: &relay.name, ok: apis.iter().any(|tried| tried.ok), error: None, apis: apis.into() }
}

/// Not a table, which would cut the advice at the end of a long reason.
fn print(out: &mut ui::Ui, checked: &Checked) -> Result<()> {
    out.line(ui::BOLD, checked.name)?;
    if let Some(error) = &checked.error {
        out.line(ui::BAD, &format!("  no key: {error}"))?;
    }
    for tried in &checked.apis {
        out.part(ui::PLAIN, &format!("  {:9}  ", tried.api))?;
        match &tried.error {
            None => out.line(ui::GOOD, "ok")?,
            Some(error) => out.line(ui::BAD, error)?,
        }
    }
    out.flush()
}
