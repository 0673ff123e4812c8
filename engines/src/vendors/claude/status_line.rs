//! What Claude gives its status-line command. Only a subscription has limits there.

use serde::Deserialize;

use crate::{Allowance, Gauge, StatusLine, Time, limit};

pub(super) static STATUS_LINE: StatusLine = StatusLine { hooks: &super::hooks::HOOKS, read };

#[derive(Deserialize)]
struct Input {
    session_id: String,
    rate_limits: Option<Limits>,
    context_window: Option<Context>,
}

#[derive(Default, Deserialize)]
struct Limits {
    five_hour: Option<Window>,
    seven_day: Option<Window>,
}

#[derive(Deserialize)]
struct Window {
    used_percentage: f64,
    resets_at: Option<f64>,
}

#[derive(Deserialize)]
struct Context {
    context_window_size: Option<u64>,
}

fn read(input: &[u8]) -> Option<(String, Gauge)> {
    let input: Input = serde_json::from_slice(input).ok()?;
    let limits = input.rate_limits.unwrap_or_default();
    let allowance = |(minutes, window): (u64, Option<Window>)| {
        let Window { used_percentage, resets_at } = window?;
        Some(Allowance {
            minutes,
            used_percent: used_percentage,
            resets_at: resets_at.and_then(limit::from_epoch),
        })
    };
    let allowances =
        [(5 * 60, limits.five_hour), (7 * 24 * 60, limits.seven_day)].into_iter().filter_map(allowance);
    let context_window = input.context_window.and_then(|context| context.context_window_size);
    Some((input.session_id, Gauge { at: Time::now(), allowances: allowances.collect(), context_window }))
}
