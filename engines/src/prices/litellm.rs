//! Taking prices from the list that the LiteLLM project keeps.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Price, Prices, Rates, spelling};

/// Where the list is published.
pub const PRICE_SOURCE: &str =
    "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";

/// Those who make models. Resellers list the same names at their own prices.
const MAKERS: [&str; 11] = [
    "anthropic",
    "openai",
    "gemini",
    "xai",
    "deepseek",
    "moonshot",
    "zai",
    "minimax",
    "mistral",
    "meta",
    "cognition",
];
/// It makes the models whose names start with the second word, and resells others.
const ALIBABA: (&str, &str) = ("dashscope", "qwen");
const FIELDS: [&str; 5] = [
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
    "cache_creation_input_token_cost_above_1hr",
];

impl Prices {
    /// The prices in the text of the list, as of `date`.
    pub fn from_litellm(text: &str, date: &str) -> Result<Prices, String> {
        let list: BTreeMap<String, Value> = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let mut models = BTreeMap::new();
        for (name, entry) in &list {
            let (name, provider) =
                (name.rsplit('/').next().unwrap_or(name), entry["litellm_provider"].as_str());
            let is_makers = provider.is_some_and(|provider| {
                MAKERS.contains(&provider) || (provider == ALIBABA.0 && name.starts_with(ALIBABA.1))
            });
            // What `-latest` means changes, but history does not.
            let is_plain = !name.ends_with("-latest") && !name.contains([',', ':', '\n']);
            if is_makers && is_plain && matches!(entry["mode"].as_str(), Some("chat" | "responses")) {
                models.extend(price(entry).map(|price| (spelling(name), price)));
            }
        }
        match models.is_empty() {
            true => Err("it lists no model's price".to_owned()),
            false => Ok(Prices { date: date.to_owned(), models }),
        }
    }
}

fn price(entry: &Value) -> Option<Price> {
    let tiers: Vec<(u64, Rates)> = match entry["tiered_pricing"].as_array() {
        Some(tiers) => tiers
            .iter()
            .map(|tier| Some((tier["range"][0].as_f64()? as u64, rates(tier, "")?)))
            .collect::<Option<_>>()?,
        None => {
            let threshold = |field: &String| {
                field.strip_prefix("input_cost_per_token_above_")?.strip_suffix("k_tokens")?.parse().ok()
            };
            let thousands: BTreeSet<u64> = entry.as_object()?.keys().filter_map(threshold).collect();
            let higher = thousands.iter().map(|size| {
                Some((size.checked_mul(1000)?, rates(entry, &format!("_above_{size}k_tokens"))?))
            });
            [Some((0, rates(entry, "")?))].into_iter().chain(higher).collect::<Option<_>>()?
        }
    };
    // A rate of zero stands for one that is not known.
    let is_known = tiers.first().is_some_and(|(above, rates)| *above == 0 && rates.input > 0.0);
    is_known.then(|| Price { tiers, context_window: entry["max_input_tokens"].as_u64() })
}

fn rates(entry: &Value, tier: &str) -> Option<Rates> {
    let per_million = |field: &str| {
        entry[field].as_f64().filter(|rate| *rate >= 0.0).map(|rate| (rate * 1e12).round() / 1e6)
    };
    let [input, output, read, write, write_1h] = FIELDS.map(|field| per_million(&format!("{field}{tier}")));
    let or_base = |rate: Option<f64>, field: usize| rate.or_else(|| per_million(FIELDS[field]));
    Some(Rates::new(input?, or_base(output, 1)?, [or_base(read, 2), or_base(write, 3), write_1h]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_makers_known_prices_are_taken_with_their_tiers() {
        let entry = |provider: &str, input: f64| {
            serde_json::json!({"litellm_provider": provider, "mode": "chat", "max_input_tokens": 9, "input_cost_per_token": input,
                "output_cost_per_token": 1e-5, "input_cost_per_token_above_200k_tokens": 4e-6})
        };
        let list = serde_json::json!({"xai/a-1.5": entry("xai", 2e-6), "b": entry("reseller", 1e-6), "c": entry("xai", 0.0)});
        let prices = Prices::from_litellm(&list.to_string(), "2027-01-31").unwrap();
        assert!(
            prices.to_csv("").ends_with("context_window\na-1-5,0,2,10,2,2,4,9\na-1-5,200000,4,10,4,4,8,9\n")
        );
        assert!(Prices::from_litellm("{}", "").is_err());
    }
}
