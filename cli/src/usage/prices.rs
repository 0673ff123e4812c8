//! The prices in use: those that were shipped, then any that were fetched, then the user's own.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use paddock_engines::Prices;

use crate::config::Config;
use crate::folders::{Folders, write_private};

const FILE: &str = "prices.csv";
const PATIENCE: Duration = Duration::from_secs(60);
/// Ten times the size of the list.
const SIZE_LIMIT: u64 = 64 << 20;

pub fn load(folders: &Folders, config: &Config) -> Result<Prices> {
    let (mut prices, file) = (Prices::shipped(), folders.state.join(FILE));
    if let Ok(text) = std::fs::read_to_string(&file) {
        let fetched =
            Prices::parse(&text).with_context(|| format!("{} is damaged: delete it", file.display()))?;
        prices = prices.merged(fetched);
    }
    config.prices.iter().for_each(|(model, price)| prices.set(model, price.clone()));
    Ok(prices)
}

/// Takes the prices at `source`, which is a URL or a file.
pub fn update(folders: &Folders, source: &str) -> Result<Prices> {
    let read = || match source.contains("://") {
        true => {
            let agent = crate::http::agent(source, PATIENCE)
                .max_redirects(5)
                .http_status_as_error(true)
                .build()
                .new_agent();
            anyhow::Ok(agent.get(source).call()?.body_mut().with_config().limit(SIZE_LIMIT).read_to_string()?)
        }
        false => Ok(std::fs::read_to_string(source)?),
    };
    let today = jiff::ZonedDateTime::now().date().to_string();
    let prices = read().and_then(|text| {
        Prices::from_litellm(text.trim_start_matches('\u{feff}'), &today).map_err(|why| anyhow!(why))
    });
    let prices =
        prices.with_context(|| format!("cannot take prices from {source}, so they stay as they are"))?;
    write_private(&folders.state.join(FILE), &prices.to_csv(source))?;
    Ok(prices)
}
