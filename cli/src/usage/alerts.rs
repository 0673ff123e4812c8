//! The thresholds in the config that have been passed.

use anyhow::Result;
use paddock_engines::{Prices, Time};

use super::gauges::Limit;
use super::{ALWAYS, By, Spend, grouped, total};
use crate::config::Alerts;
use crate::store::History;
use crate::ui::words;

/// Each as a sentence. Only the sessions that were active today are looked at.
pub fn passed(
    alerts: &Alerts,
    history: &History,
    prices: &Prices,
    limits: impl FnOnce() -> Result<Vec<Limit>>,
) -> Result<Vec<String>> {
    let today: Time = jiff::ZonedDateTime::now().start_of_day()?.timestamp().into();
    let is_past = |spend: &Spend, threshold: f64| spend.dollars().is_some_and(|dollars| dollars >= threshold);
    let mut passed = Vec::new();
    if let Some(threshold) = alerts.day_usd {
        let spend = total(&grouped(
            history,
            prices,
            &history.sessions(today)?,
            &(today..ALWAYS.end),
            Some(By::Engine),
        )?);
        if is_past(&spend, threshold) {
            passed.push(format!("today has cost {}, past {}", spend.cost(), words::dollars(threshold)));
        }
    }
    if let Some(threshold) = alerts.session_usd {
        for session in history.sessions(today)?.iter().filter(|session| session.summary.info.parent.is_none())
        {
            let spend = Spend::of(history, prices, session, &ALWAYS)?;
            if is_past(&spend, threshold) {
                passed.push(format!(
                    "the session {} has cost {}, past {}",
                    session.id,
                    spend.cost(),
                    words::dollars(threshold)
                ));
            }
        }
    }
    if let Some(threshold) = alerts.limit_percent {
        for limit in limits()?.iter().filter(|limit| limit.allowance.used_percent >= threshold) {
            passed.push(format!(
                "{} has used {:.0}% of its {} limit",
                limit.engine,
                limit.allowance.used_percent,
                limit.period()
            ));
        }
    }
    Ok(passed)
}
