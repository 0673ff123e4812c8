//! Which agent a message belongs to, by the words that it shares with each.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Recap;
use super::text::latest;
use crate::observe::AgentView;

/// A pick needs this score, and this many times the score of the next.
const ENOUGH: f64 = 2.0;
const LEAD: f64 = 2.0;
const RECENT_TURNS: usize = 5;
const COMMON: &str = "about add again all also and any are but can change could does fix for from has have how into its just make more not now \
                      one our out please should some that the them then there this too use was what when why will with would you your";

#[derive(Serialize)]
pub struct Candidate {
    pub name: String,
    pub score: f64,
    pub why: String,
}

/// The agents, best first. A word counts by where it is found, and for less the more agents have it.
pub fn rank(message: &str, agents: &[(&AgentView, Option<&Recap>)]) -> Vec<Candidate> {
    let wanted = words(message);
    let shared: Vec<BTreeMap<String, (f64, &str)>> =
        agents.iter().map(|(agent, recap)| shared(&wanted, agent, *recap)).collect();
    let candidate = |((agent, _), own): (&(&AgentView, _), &BTreeMap<String, (f64, &str)>)| {
        let holders = |word: &String| shared.iter().filter(|other| other.contains_key(word)).count() as f64;
        let reasons: Vec<String> =
            own.iter().map(|(word, (_, place))| format!("\"{word}\" in its {place}")).collect();
        let score = own.iter().fold(0.0, |sum, (word, (weight, _))| sum + weight / holders(word));
        Candidate {
            name: agent.name.clone(),
            score,
            why: if own.is_empty() { "no word in common".to_owned() } else { reasons.join(", ") },
        }
    };
    let mut candidates: Vec<Candidate> = agents.iter().zip(&shared).map(candidate).collect();
    sort(&mut candidates);
    candidates
}

pub fn sort(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.name.cmp(&b.name)));
}

/// The best, if it leaves no doubt.
pub fn pick(candidates: &[Candidate]) -> Option<&Candidate> {
    let next = candidates.get(1).map_or(0.0, |next| next.score);
    candidates.first().filter(|best| best.score >= ENOUGH && best.score >= LEAD * next)
}

fn shared(
    wanted: &BTreeSet<String>,
    agent: &AgentView,
    recap: Option<&Recap>,
) -> BTreeMap<String, (f64, &'static str)> {
    let mut places = vec![
        (4.0, "name", &*agent.name),
        (3.0, "directory", agent.cwd.rsplit('/').next().unwrap_or_default()),
    ];
    if let Some(recap) = recap {
        places.extend(recap.files.iter().map(|file| (3.0, "files", recap.relative(&file.path))));
        places.extend(recap.title.iter().map(|title| (2.0, "title", &**title)));
        let turns = latest(&recap.turns, RECENT_TURNS).1;
        places.extend(turns.iter().map(|turn| (2.0, "prompts", &*turn.prompt)));
        places.extend(turns.iter().filter_map(|turn| Some((1.0, "answers", turn.reply.as_deref()?))));
    }
    let mut shared = BTreeMap::new();
    for (weight, place, text) in places {
        for word in words(text).intersection(wanted) {
            shared.entry(word.clone()).or_insert((weight, place));
        }
    }
    shared
}

/// A script without spaces gives its pairs of characters.
fn words(text: &str) -> BTreeSet<String> {
    let (lower, mut words) = (text.to_lowercase(), BTreeSet::new());
    for word in lower.split(|letter: char| !letter.is_alphanumeric()) {
        let letters: Vec<char> = word.chars().collect();
        if letters.iter().any(|letter| *letter >= '\u{2e80}') {
            words.extend(letters.windows(2).map(String::from_iter));
        } else if letters.len() > 2 && !COMMON.split_whitespace().any(|common| common == word) {
            words.insert(
                word.strip_suffix('s')
                    .filter(|stem| stem.len() > 2 && !stem.ends_with('s'))
                    .unwrap_or(word)
                    .to_owned(),
            );
        }
    }
    words
}
