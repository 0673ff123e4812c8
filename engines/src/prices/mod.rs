//! What models charge.

mod litellm;

use std::collections::BTreeMap;
use std::fmt::Write;

pub use litellm::PRICE_SOURCE;

use crate::Usage;

const HEADING: &str = "model,above,input,output,cache_read,cache_write,cache_write_1h,context_window";
const DATE_MARK: &str = "# Date: ";

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rates {
    /// Of uncached input.
    pub input: f64,
    /// Of output.
    pub output: f64,
    /// Of input read from the cache.
    pub cache_read: f64,
    /// Of input written to the cache.
    pub cache_write: f64,
    /// The same, when it is kept for an hour.
    pub cache_write_1h: f64,
}

impl Rates {
    /// A model with no rate for its cache charges for that as for any input, and double for an hour's keep.
    pub fn new(input: f64, output: f64, [read, write, write_1h]: [Option<f64>; 3]) -> Rates {
        let (cache_read, cache_write) = (read.unwrap_or(input), write.unwrap_or(input));
        Rates { input, output, cache_read, cache_write, cache_write_1h: write_1h.unwrap_or(2.0 * input) }
    }
}

/// One model's rates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Price {
    /// In rising order, each for the requests with more than so many tokens of input.
    pub tiers: Vec<(u64, Rates)>,
    /// The most input that it takes.
    pub context_window: Option<u64>,
}

impl Price {
    /// What one request cost, in US dollars.
    pub fn of(&self, usage: &Usage) -> f64 {
        let tokens = usage.tokens();
        let size = tokens.input + tokens.cache_read + tokens.cache_write;
        let Some((_, rates)) = self.tiers.iter().rfind(|(above, _)| size > *above || *above == 0) else {
            return 0.0;
        };
        let for_an_hour = usage.cache_write_1h.min(usage.cache_write);
        let parts = [
            (usage.input, rates.input),
            (usage.output, rates.output),
            (usage.cache_read, rates.cache_read),
            (usage.cache_write - for_an_hour, rates.cache_write),
            (for_an_hour, rates.cache_write_1h),
        ];
        parts.iter().map(|&(count, rate)| f64::from(count) * rate).sum::<f64>() / 1e6
    }
}

/// Prices by model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prices {
    /// The day on which they were taken from their source.
    pub date: String,
    models: BTreeMap<String, Price>,
}

impl Prices {
    /// Those that come with this release.
    pub fn shipped() -> Prices {
        Prices::parse(include_str!("prices.csv")).expect("the shipped prices are valid")
    }

    /// Reads what [`Prices::to_csv`] wrote.
    pub fn parse(text: &str) -> Option<Prices> {
        let date = text.lines().find_map(|line| line.strip_prefix(DATE_MARK))?.to_owned();
        let mut prices = Prices { date, ..Prices::default() };
        for line in text.lines().skip_while(|line| *line != HEADING).skip(1) {
            let mut fields = line.split(',');
            let (model, above) = (fields.next()?, fields.next()?.parse().ok()?);
            let mut rate = || fields.next()?.parse().ok();
            let rates = Rates::new(rate()?, rate()?, [rate(), rate(), rate()]);
            let price = prices.models.entry(model.to_owned()).or_default();
            price.tiers.push((above, rates));
            price.context_window = fields.next()?.parse().ok();
        }
        Some(prices)
    }

    /// As a file that says where they are from.
    pub fn to_csv(&self, source: &str) -> String {
        let mut text = format!(
            "# US dollars for a million tokens, in requests with more than `above` tokens of input.\n\
             # Source: {source}\n{DATE_MARK}{}\n{HEADING}\n",
            self.date
        );
        for (model, price) in &self.models {
            let window = price.context_window.map(|window| window.to_string()).unwrap_or_default();
            for (above, Rates { input, output, cache_read, cache_write, cache_write_1h }) in &price.tiers {
                let _ = writeln!(
                    text,
                    "{model},{above},{input},{output},{cache_read},{cache_write},{cache_write_1h},{window}"
                );
            }
        }
        text
    }

    /// How many models have a price.
    pub fn count(&self) -> usize {
        self.models.len()
    }

    /// The newer of the two, with the models that only the older has.
    pub fn merged(self, other: Prices) -> Prices {
        let (mut older, mut newer) = if other.date >= self.date { (self, other) } else { (other, self) };
        older.models.append(&mut newer.models);
        Prices { date: newer.date, ..older }
    }

    /// Gives a model a price, also under its dated names.
    pub fn set(&mut self, model: &str, mut price: Price) {
        price.context_window = price.context_window.or_else(|| self.find(model)?.context_window);
        let name = spelling(model);
        self.models.retain(|other, _| undated(other) != name);
        self.models.insert(name, price);
    }

    /// The price of this very model, however a provider writes its name.
    pub fn find(&self, model: &str) -> Option<&Price> {
        let whole = spelling(model);
        let bare = whole.rsplit('/').next()?.trim_end_matches("[1m]");
        // As on Amazon Bedrock.
        let bare = bare.rsplit_once("anthropic-").map_or(bare, |(_, name)| name.trim_end_matches("-v1:0"));
        [&whole, bare, undated(bare)].into_iter().find_map(|name| self.models.get(name))
    }
}

fn spelling(model: &str) -> String {
    model.trim().to_lowercase().replace(['.', '@'], "-")
}

fn undated(model: &str) -> &str {
    let is_date = |end: &str| end.starts_with("-20") && end.bytes().filter(u8::is_ascii_digit).count() == 8;
    let cut =
        |length| model.split_at_checked(model.len().checked_sub(length)?).filter(|(_, end)| is_date(end));
    cut("-20270131".len()).or(cut("-2027-01-31".len())).map_or(model, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flat(input: f64) -> Price {
        Price {
            tiers: vec![(0, Rates::new(input, 15.0, [Some(0.3), Some(3.75), None]))],
            context_window: None,
        }
    }

    #[test]
    fn a_cache_write_for_an_hour_costs_twice_the_input_rate() {
        let usage = Usage { cache_write: 2_000_000, cache_write_1h: 2_000_000, ..Usage::default() };
        assert_eq!(flat(3.0).of(&usage), 12.0);
        assert_eq!(flat(3.0).of(&Usage { cache_write_1h: 0, ..usage }), 7.5);
    }

    #[test]
    fn a_long_request_is_priced_whole_at_the_higher_rate() {
        let mut price = flat(1.0);
        price.tiers.push((200_000, Rates::new(2.0, 0.0, [Some(0.0), None, None])));
        let cost = |input, cache_read| price.of(&Usage { input, cache_read, ..Usage::default() });
        assert_eq!((cost(200_000, 0), cost(100_000, 100_001)), (0.2, 0.2));
    }

    #[test]
    fn other_spellings_find_a_model_and_a_look_alike_does_not() {
        let prices = Prices::shipped();
        let known = prices.find("claude-sonnet-4-6");
        assert!(known.is_some());
        let spellings = [
            "anthropic/Claude-Sonnet-4.6",
            "claude-sonnet-4-6[1m]",
            "us.anthropic.claude-sonnet-4-6-20260101-v1:0",
            "claude-sonnet-4-6@20260101",
        ];
        assert_eq!(spellings.map(|name| prices.find(name)), [known; 4]);
        for other in ["claude-sonnet-4-60", "claude-sonnet-4-6-turbo", "claude-sonnet-4-6:free", "sonnet", ""]
        {
            assert_eq!(prices.find(other), None, "{other}");
        }
    }

    #[test]
    fn a_users_price_beats_the_shipped_one_under_every_name() {
        let mut prices = Prices::shipped();
        prices.set("claude-sonnet-4.5", flat(99.0));
        let price = prices.find("claude-sonnet-4-5-20250929").unwrap();
        assert_eq!((price.tiers[0].1.input, price.context_window), (99.0, Some(200_000)));
        assert_eq!(Prices::parse(&prices.to_csv("here")), Some(prices));
    }
}
