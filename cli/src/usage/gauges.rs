//! Limits and context windows, as the vendors give them. Nothing here is estimated from tokens.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use paddock_engines::{Allowance, Engine, Gauge, Home, Key, Prices, Time};
use serde::Serialize;

use super::ALWAYS;
use crate::folders::{real_path, write_private};
use crate::store::{History, KnownHome, StoredSession};

/// No limit covers more than a week.
const OLDEST: Duration = Duration::from_secs(7 * 24 * 3600);
/// Sessions on a relay have no limits, so the newest of all may not.
const TRANSCRIPTS_TRIED: usize = 20;

/// One limit of one account.
#[derive(Clone, Serialize)]
pub struct Limit {
    pub engine: &'static str,
    pub home: String,
    #[serde(flatten)]
    pub allowance: Allowance,
    pub read_at: Time,
}

impl Limit {
    pub fn period(&self) -> String {
        match self.allowance.minutes {
            10_080 => "weekly".to_owned(),
            minutes if minutes % 60 == 0 => format!("{}-hour", minutes / 60),
            minutes => format!("{minutes}-minute"),
        }
    }
}

/// Keeps what a status line was given: the limits for the home, and the window for the session.
pub fn keep(state: &Path, engine: &dyn Engine, home: &Home, session: &str, gauge: &Gauge) -> Result<()> {
    let (window, text) = (file(state, engine, session.as_bytes()), serde_json::to_string(gauge)?);
    if read(&window).is_none_or(|kept| kept.context_window != gauge.context_window) {
        write_private(&window, &text)?;
    }
    // An idle agent repeats its last figures, which another may have overtaken.
    let account = account_file(state, engine, home);
    let order = |gauge: &Gauge| gauge.allowances.first().map(|first| (first.resets_at, first.used_percent));
    if order(gauge) > read(&account).as_ref().and_then(order) {
        write_private(&account, &text)?;
    }
    Ok(())
}

/// The limits whose periods have yet to end.
pub fn limits(history: &History, state: &Path, homes: &[KnownHome]) -> Result<Vec<Limit>> {
    let now = Time::now();
    let recent = history.sessions(now.minus(OLDEST))?;
    let mut limits = Vec::new();
    for KnownHome { engine, home, .. } in homes {
        let data = real_path(&home.data);
        let own = recent.iter().filter(|session| session.engine == engine.name());
        let files = own.flat_map(|session| history.transcripts(session).unwrap_or_default());
        let gauges = files
            .filter(|file| file.starts_with(&data))
            .take(TRANSCRIPTS_TRIED)
            .filter_map(|file| engine.gauge(&file));
        let gauges = gauges
            .chain(read(&account_file(state, *engine, home)))
            .filter(|gauge| !gauge.allowances.is_empty());
        let Some(gauge) = gauges.max_by_key(|gauge| gauge.at) else { continue };
        let holds = |allowance: &&Allowance| match allowance.resets_at {
            Some(reset) => reset > now,
            None => now.since(gauge.at).as_secs() / 60 < allowance.minutes,
        };
        limits.extend(gauge.allowances.iter().filter(holds).map(|&allowance| Limit {
            engine: engine.name(),
            home: home.config.display().to_string(),
            allowance,
            read_at: gauge.at,
        }));
    }
    Ok(limits)
}

/// How full the session's context window was at its last request, from 0 to 100.
pub fn context_percent(
    history: &History,
    state: &Path,
    prices: &Prices,
    session: &StoredSession,
) -> Result<Option<u64>> {
    let mut last: Option<(Time, u64, Option<String>)> = None;
    history.requests(session, &ALWAYS, |at, model, usage| {
        if last.as_ref().is_none_or(|(latest, ..)| at >= *latest) {
            let tokens = usage.tokens();
            last =
                Some((at, tokens.input + tokens.cache_read + tokens.cache_write, model.map(str::to_owned)));
        }
    })?;
    let (Some((_, used, model)), Some(engine)) = (last, paddock_engines::engine(&session.engine)) else {
        return Ok(None);
    };
    let told = history.transcripts(session)?.first().and_then(|transcript| engine.gauge(transcript));
    let told = told
        .or_else(|| read(&file(state, engine, session.id.as_bytes())))
        .and_then(|gauge| gauge.context_window);
    let window = told.or_else(|| prices.find(&model?)?.context_window);
    // More than the window means that it is not the session's, or that the vendor adds up a turn's requests.
    Ok(window.filter(|window| used <= *window).and_then(|window| (used * 100).checked_div(window)))
}

fn account_file(state: &Path, engine: &dyn Engine, home: &Home) -> PathBuf {
    file(state, engine, real_path(&home.config).as_os_str().as_encoded_bytes())
}

fn file(state: &Path, engine: &dyn Engine, subject: &[u8]) -> PathBuf {
    state.join("gauges").join(format!("{}.json", Key::of(engine.name()).child(subject)))
}

fn read(file: &Path) -> Option<Gauge> {
    serde_json::from_slice(&std::fs::read(file).ok()?).ok()
}
