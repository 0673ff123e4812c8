//! Adding up requests and turns, by whatever they have in common.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::Result;
use jiff::ToSpan;
use jiff::tz::TimeZone;
use paddock_engines::{Key, Price, Prices, Time, one_line};
use serde::Serialize;

use super::Spend;
use crate::projects::Projects;
use crate::store::{History, Span, StoredSession};

/// Every time zone's days begin on a quarter of an hour.
const QUARTER_HOUR: i64 = 15 * 60_000;
const UNKNOWN: &str = "unknown";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum By {
    Day,
    Week,
    Month,
    Engine,
    Model,
    Project,
    Session,
    Turn,
}

#[derive(Serialize)]
pub struct Group {
    /// What its members have in common, each under its name.
    #[serde(flatten)]
    pub labels: BTreeMap<&'static str, Option<String>>,
    #[serde(flatten)]
    pub spend: Spend,
}

impl By {
    /// The labels of its groups, in the order in which they are shown. With no choice, they are by engine and model.
    pub fn labels(by: Option<By>) -> &'static [&'static str] {
        match by {
            None => &["engine", "model"],
            Some(By::Day) => &["day"],
            Some(By::Week) => &["week"],
            Some(By::Month) => &["month"],
            Some(By::Engine) => &["engine"],
            Some(By::Model) => &["model"],
            Some(By::Project) => &["project"],
            Some(By::Session) => &["session", "engine", "title"],
            Some(By::Turn) => &["session", "started_at", "prompt"],
        }
    }
}

/// What tells the groups within one family of sessions apart: a model, and a quarter of an hour or a turn.
type Part = (Option<usize>, i64);

/// Each model that has been met, with its price.
#[derive(Default)]
struct Models<'a> {
    met: Vec<(String, Option<&'a Price>)>,
    places: HashMap<String, usize>,
    last: usize,
}

impl<'a> Models<'a> {
    fn place(&mut self, model: &str, prices: &'a Prices) -> usize {
        if self.met.get(self.last).is_none_or(|(last, _)| last != model) {
            self.last = *self.places.entry(model.to_owned()).or_insert_with(|| {
                self.met.push((model.to_owned(), prices.find(model)));
                self.met.len() - 1
            });
        }
        self.last
    }
}

/// What `sessions` spent within `period`. A sub-agent's requests count for its parent, and a turn's time for
/// the moment at which it began.
pub fn grouped(
    history: &History,
    prices: &Prices,
    sessions: &[StoredSession],
    period: &Range<Time>,
    by: Option<By>,
) -> Result<Vec<Group>> {
    let _snapshot = history.snapshot()?;
    let mut families: BTreeMap<(String, String), (StoredSession, Vec<&StoredSession>)> = BTreeMap::new();
    for session in sessions {
        let top = history.top_of(session)?;
        families.entry((top.engine.clone(), top.id.clone())).or_insert((top, Vec::new())).1.push(session);
    }
    let mut namer =
        Namer { by, zone: TimeZone::system(), projects: Projects::default(), prompts: HashMap::new() };
    let (mut models, mut groups) = (Models::default(), HashMap::<Vec<Option<String>>, Spend>::new());
    for (top, members) in families.values() {
        let spans = history.own_spans(top)?;
        let moment = |at: Time| match by {
            Some(By::Day | By::Week | By::Month) => at.0.div_euclid(QUARTER_HOUR),
            Some(By::Turn) => spans.partition_point(|span| span.started <= at).saturating_sub(1) as i64,
            _ => 0,
        };
        let (mut parts, mut is_recorded) = (BTreeMap::<Part, Spend>::new(), false);
        for member in members {
            is_recorded |= history.requests(member, period, |at, model, usage| {
                let model = model.map(|model| models.place(model, prices));
                *parts.entry((model, moment(at))).or_default() +=
                    Spend::of_request(usage, model.and_then(|model| models.met[model].1));
            })?;
        }
        let is_chosen = members.iter().any(|member| member.id == top.id);
        for span in spans.iter().filter(|span| is_chosen && period.contains(&span.started)) {
            let model = span.model.as_deref().or(top.summary.info.model.as_deref()).filter(|_| is_recorded);
            let model = model.map(|model| models.place(model, prices));
            // A turn that made no request is no reason for a row of its own.
            let model = model
                .filter(|_| span.model.is_some())
                .or_else(|| parts.keys().next().map_or(model, |(first, _)| *first));
            *parts.entry((model, moment(span.started))).or_default() +=
                Spend { working: span.working, has_unrecorded: !is_recorded, ..Spend::default() };
        }
        if by == Some(By::Turn) && !parts.is_empty() {
            let turns = history.turns_since(top, Time(i64::MIN))?;
            namer.prompts = turns.into_iter().map(|turn| (turn.key, one_line(&turn.prompt, 100))).collect();
        }
        for ((model, moment), spend) in parts {
            *groups
                .entry(namer.labels(top, model.map(|model| &*models.met[model].0), moment, &spans))
                .or_default() += spend;
        }
    }
    let mut groups: Vec<(Vec<Option<String>>, Spend)> = groups.into_iter().collect();
    groups.sort_by(|(a, _), (b, _)| a.cmp(b));
    if by.is_none() {
        // A session whose only turn failed has no model. Those sort just before their engine's others.
        groups.dedup_by(|next, bare| {
            let is_stray = bare.0[0] == next.0[0] && bare.0[1].is_none() && bare.1.requests == 0;
            if is_stray {
                bare.0.clone_from(&next.0);
                bare.1 += next.1;
            }
            is_stray
        });
    }
    match by {
        Some(By::Day | By::Week | By::Month) => {}
        Some(By::Turn) => groups.sort_by(|(a, _), (b, _)| a[1].cmp(&b[1])),
        _ => groups.sort_by_key(|(_, spend)| Reverse((spend.nanodollars, spend.tokens.output))),
    }
    let group = |(labels, spend): (Vec<_>, _)| Group {
        labels: By::labels(by).iter().copied().zip(labels).collect(),
        spend,
    };
    Ok(groups.into_iter().map(group).collect())
}

struct Namer {
    by: Option<By>,
    zone: TimeZone,
    projects: Projects,
    prompts: HashMap<Key, String>,
}

impl Namer {
    fn labels(
        &mut self,
        top: &StoredSession,
        model: Option<&str>,
        moment: i64,
        spans: &[Span],
    ) -> Vec<Option<String>> {
        let day = || {
            Time(moment.saturating_mul(QUARTER_HOUR)).timestamp().to_zoned_datetime(self.zone.clone()).date()
        };
        let (engine, model, id) = (Some(top.engine.clone()), model.map(str::to_owned), Some(top.id.clone()));
        match self.by {
            None => vec![engine, model],
            Some(By::Day) => vec![Some(day().to_string())],
            Some(By::Week) => {
                vec![Some(day().saturating_sub(day().weekday().to_monday_zero_offset().days()).to_string())]
            }
            Some(By::Month) => vec![Some(day().strftime("%Y-%m").to_string())],
            Some(By::Engine) => vec![engine],
            Some(By::Model) => vec![model],
            Some(By::Project) => {
                vec![Some(self.projects.of(top.summary.info.cwd.as_deref().unwrap_or(UNKNOWN)))]
            }
            Some(By::Session) => vec![id, engine, top.summary.title().map(str::to_owned)],
            Some(By::Turn) => {
                let span = spans.get(moment as usize);
                vec![
                    id,
                    span.map(|span| span.started.to_string()),
                    span.and_then(|span| self.prompts.get(&span.turn).cloned()),
                ]
            }
        }
    }
}
