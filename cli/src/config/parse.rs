//! From the file's text to a `Config` in which every name refers to something.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use paddock_engines::{Engine, Env, Mode, Price, Rates, engine, engines};

use super::entry::{Entry, document};
use super::{Alerts, Config, OnLimit, Profile, Worktrees, no_profile, no_relay, none_called};
use crate::homes::engine_named;
use crate::panes::relays::{Relay, Settings, check_variable_name, unless_key};

const MOST_DOLLARS: f64 = 1e6;
const MODES: [Mode; 5] = [Mode::Auto, Mode::Ask, Mode::Edits, Mode::Plan, Mode::Bypass];

pub fn config(text: &str, env: &Env) -> Result<Config> {
    let document = document(text)?;
    let [engine, mode, on_limit, homes, worktrees, profiles, relays, prices, alerts, keep_days] =
        Entry::root(&document).fields([
            "engine",
            "mode",
            "on_limit",
            "homes",
            "worktrees",
            "profiles",
            "relays",
            "prices",
            "alerts",
            "keep_days",
        ])?;
    let (profiles, relays) = (or_default(profiles, Entry::entries)?, or_default(relays, Entry::entries)?);
    let names = Names {
        profiles: profiles.iter().map(|entry| entry.name).collect(),
        relays: relays.iter().map(|entry| entry.name).collect(),
    };
    let mut config = Config {
        engine: optional(engine, |entry| names.profile_or_engine(entry))?,
        mode: optional(mode, self::mode)?,
        on_limit: optional(on_limit, |entry| names.on_limit(entry))?,
        homes: or_default(homes, |entry| self::homes(entry, env))?,
        worktrees: or_default(worktrees, |entry| self::worktrees(entry, env))?,
        prices: or_default(prices, |table| table.entries()?.iter().map(price).collect())?,
        alerts: or_default(alerts, self::alerts)?,
        keep_days: optional(keep_days, |entry| Ok(entry.number(1.0..=36_500.0)?.ceil() as u16))?,
        ..Config::default()
    };
    for entry in &relays {
        config.relays.insert(entry.name.to_owned(), relay(entry)?);
    }
    for entry in &profiles {
        let profile = profile(entry, &names, &config.profiles, env)?;
        config.profiles.insert(entry.name.to_owned(), profile);
    }
    Ok(config)
}

fn optional<'a, T>(
    entry: Option<Entry<'a>>,
    read: impl FnOnce(&Entry<'a>) -> Result<T>,
) -> Result<Option<T>> {
    entry.as_ref().map(read).transpose()
}

fn or_default<'a, T: Default>(
    entry: Option<Entry<'a>>,
    read: impl FnOnce(&Entry<'a>) -> Result<T>,
) -> Result<T> {
    Ok(optional(entry, read)?.unwrap_or_default())
}

/// What the file defines, known before any entry that refers to it is read.
struct Names<'a> {
    profiles: Vec<&'a str>,
    relays: Vec<&'a str>,
}

impl Names<'_> {
    fn relay(&self, entry: &Entry, name: &str) -> Result<String> {
        let is_known = self.relays.contains(&name);
        is_known.then(|| name.to_owned()).ok_or_else(|| entry.fault(no_relay(name, &self.relays)))
    }

    fn profile(&self, entry: &Entry, name: &str) -> Result<String> {
        let is_known = self.profiles.contains(&name);
        is_known.then(|| name.to_owned()).ok_or_else(|| entry.fault(no_profile(name, &self.profiles)))
    }

    fn profile_or_engine(&self, entry: &Entry) -> Result<String> {
        let name = entry.text()?;
        if self.profiles.contains(&&*name) {
            return Ok(name);
        }
        engine(&name).map(|engine| engine.name().to_owned()).ok_or_else(|| {
            let known = engines().iter().map(|engine| engine.name()).chain(self.profiles.iter().copied());
            entry.fault(none_called("engine or profile", &name, known, ""))
        })
    }

    fn on_limit(&self, entry: &Entry) -> Result<OnLimit> {
        let text = entry.text()?;
        match text.split_once(':') {
            Some(("relay", name)) => return self.relay(entry, name.trim()).map(OnLimit::Relay),
            Some(("profile", name)) => return self.profile(entry, name.trim()).map(OnLimit::Profile),
            _ if text.eq_ignore_ascii_case("off") => return Ok(OnLimit::Off),
            _ if text.eq_ignore_ascii_case("wait") => return Ok(OnLimit::Wait),
            _ => {}
        }
        match (self.relays.contains(&&*text), self.profiles.contains(&&*text)) {
            (true, false) => Ok(OnLimit::Relay(text)),
            (false, true) => Ok(OnLimit::Profile(text)),
            (true, true) => Err(entry.fault(format!(
                "a relay and a profile are both called \"{text}\": \
                 write \"relay:{text}\" or \"profile:{text}\""
            ))),
            (false, false) => {
                let known = ["off", "wait"].iter().chain(&self.relays).chain(&self.profiles);
                Err(entry.fault(none_called("relay or profile", &text, known, "")))
            }
        }
    }
}

fn mode(entry: &Entry) -> Result<Mode> {
    let name = entry.text()?;
    let mode = MODES.into_iter().find(|mode| mode.to_string().eq_ignore_ascii_case(&name));
    mode.ok_or_else(|| entry.fault(none_called("mode", &name, MODES.map(|mode| mode.to_string()), "")))
}

fn known_engine(entry: &Entry, name: &str) -> Result<&'static dyn Engine> {
    engine_named(name).map_err(|error| entry.fault(error))
}

/// A relative folder would be another one in each directory that Paddock is run from.
fn folder(entry: &Entry, what: &str, text: &str, env: &Env) -> Result<PathBuf> {
    let path = Path::new(text);
    if path.is_relative() && !path.starts_with("~") {
        return Err(entry.fault(format!("the {what} {} must start with / or ~", unless_key(text))));
    }
    Ok(env.resolve(path))
}

fn with_home_expanded(text: String, env: &Env) -> String {
    let expanded = |rest| env.user_home().join(rest).to_string_lossy().into_owned();
    text.strip_prefix("~/").map(|rest| rest.trim_start_matches('/')).map(expanded).unwrap_or(text)
}

fn homes(table: &Entry, env: &Env) -> Result<Vec<(&'static dyn Engine, PathBuf)>> {
    let mut homes = Vec::new();
    for entry in table.entries()? {
        let engine = known_engine(&entry, entry.name)?;
        for (text, member) in entry.list()? {
            homes.push((engine, folder(&member, "home", text, env)?));
        }
    }
    Ok(homes)
}

fn worktrees(table: &Entry, env: &Env) -> Result<Worktrees> {
    let [setup, place] = table.fields(["setup", "folder"])?;
    Ok(Worktrees {
        setup: optional(setup, Entry::text)?,
        folder: optional(place, |entry| folder(entry, "folder", &entry.text()?, env))?,
    })
}

fn price(table: &Entry) -> Result<(String, Price)> {
    let [input, output, read, write, write_1h, window] =
        table.fields(["input", "output", "cache_read", "cache_write", "cache_write_1h", "context_window"])?;
    let rate = |entry| optional(entry, |entry| entry.number(0.0..=MOST_DOLLARS));
    let (Some(input), Some(output)) = (rate(input)?, rate(output)?) else {
        return Err(table.fault("it needs `input` and `output`, in dollars for a million tokens"));
    };
    let tiers = vec![(0, Rates::new(input, output, [rate(read)?, rate(write)?, rate(write_1h)?]))];
    let context_window = optional(window, |entry| Ok(entry.number(1.0..=1e9)? as u64))?;
    Ok((table.name.to_owned(), Price { tiers, context_window }))
}

fn alerts(table: &Entry) -> Result<Alerts> {
    let [day, session, limit] = table.fields(["day_usd", "session_usd", "limit_percent"])?;
    let up_to = |entry, most| optional(entry, |entry| entry.number(0.0..=most));
    Ok(Alerts {
        day_usd: up_to(day, MOST_DOLLARS)?,
        session_usd: up_to(session, MOST_DOLLARS)?,
        limit_percent: up_to(limit, 100.0)?,
    })
}

fn relay(table: &Entry) -> Result<Relay> {
    let fields = table.fields([
        "url",
        "key_env",
        "key_command",
        "model",
        "allow_http",
        "anthropic_url",
        "openai_url",
    ])?;
    let [url, key_env, key_command, model, allow_http, anthropic_url, openai_url] = fields.clone();
    let settings = Settings {
        url: url.ok_or_else(|| table.fault("it needs a `url`"))?.text()?,
        key_env: optional(key_env, Entry::text)?,
        key_command: optional(key_command, Entry::text)?,
        model: optional(model, Entry::text)?,
        allow_http: or_default(allow_http, Entry::flag)?,
        anthropic_url: optional(anthropic_url, Entry::text)?,
        openai_url: optional(openai_url, Entry::text)?,
    };
    Relay::new(table.name, &settings).map_err(|fault| {
        let field = fields.iter().flatten().find(|entry| Some(entry.name) == fault.setting);
        field.unwrap_or(table).fault(fault.reason)
    })
}

fn profile(table: &Entry, names: &Names, earlier: &BTreeMap<String, Profile>, env: &Env) -> Result<Profile> {
    let [engine, model, mode, args, variables, via, relay, fallback, on_limit] =
        table.fields(["engine", "model", "mode", "args", "env", "via", "relay", "fallback", "on_limit"])?;
    let engine = engine.ok_or_else(|| table.fault("it needs an `engine`"))?;
    let variable = |entry: &Entry| {
        check_variable_name(entry.name).map_err(|reason| entry.fault(reason))?;
        Ok((entry.name.to_owned(), with_home_expanded(entry.scalar()?, env)))
    };
    Ok(Profile {
        engine: known_engine(&engine, &engine.text()?)?,
        model: optional(model, Entry::text)?,
        mode: optional(mode, self::mode)?,
        args: or_default(args, Entry::words)?,
        env: or_default(variables, Entry::entries)?.iter().map(variable).collect::<Result<_>>()?,
        via: or_default(via, Entry::words)?.into_iter().map(|word| with_home_expanded(word, env)).collect(),
        relay: optional(relay, |entry| names.relay(entry, &entry.text()?))?,
        fallback: optional(fallback, |entry| self::fallback(entry, table.name, names, earlier))?,
        on_limit: optional(on_limit, |entry| names.on_limit(entry))?,
    })
}

/// The `earlier` profiles hold no cycle, so any that there is closes at this one.
fn fallback(
    entry: &Entry,
    owner: &str,
    names: &Names,
    earlier: &BTreeMap<String, Profile>,
) -> Result<String> {
    let name = names.profile(entry, &entry.text()?)?;
    let chain: Vec<&str> =
        std::iter::successors(Some(&*name), |name| earlier.get(*name)?.fallback.as_deref()).collect();
    if chain.last() == Some(&owner) {
        return Err(
            entry.fault(format!("the fallbacks go in a circle ({owner}, {}): remove one", chain.join(", ")))
        );
    }
    Ok(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Config {
        config(text, &Env::at(Path::new("/home/me"))).unwrap()
    }

    #[test]
    fn engines_and_modes_are_named_in_any_case() {
        let name = engines()[0].name();
        let loud = name.to_uppercase();
        let config = parse(&format!("engine = '{loud}'\nmode = 'Plan'\nprofiles.a.engine = '{loud}'"));
        assert_eq!((config.engine.as_deref(), config.mode), (Some(name), Some(Mode::Plan)));
        assert_eq!(config.profile("a").unwrap().engine.name(), name);
    }

    #[test]
    fn a_launcher_is_split_and_a_leading_tilde_is_the_home() {
        let config = parse(&format!(
            "worktrees.folder = '~/trees'\n[profiles.a]\nengine = '{}'\nvia = '~/bin/run \"two words\"'\n\
             env = {{ DIR = '~/a', PLAIN = 'a~/b', LIMIT = 5 }}",
            engines()[0].name()
        ));
        let profile = config.profile("a").unwrap();
        assert_eq!(profile.via, ["/home/me/bin/run", "two words"]);
        assert_eq!(profile.env.values().collect::<Vec<_>>(), ["/home/me/a", "5", "a~/b"]);
        assert_eq!(config.worktrees.folder.as_deref(), Some(Path::new("/home/me/trees")));
    }

    #[test]
    fn on_limit_is_a_word_or_the_name_of_a_relay_or_profile() {
        let (relay, engine) = ("{ url = 'https://a.example', key_env = 'K' }", engines()[0].name());
        let rest = format!(
            "relays = {{ r = {relay}, both = {relay} }}\n\
             profiles.p.engine = '{engine}'\nprofiles.both.engine = '{engine}'"
        );
        for (text, expected) in [
            ("off", OnLimit::Off),
            ("Wait", OnLimit::Wait),
            ("r", OnLimit::Relay("r".into())),
            ("p", OnLimit::Profile("p".into())),
            ("relay:both", OnLimit::Relay("both".into())),
            ("profile:both", OnLimit::Profile("both".into())),
        ] {
            assert_eq!(parse(&format!("on_limit = '{text}'\n{rest}")).on_limit, Some(expected));
        }
    }
}
