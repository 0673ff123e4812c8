//! Seeded choices: made-up text, ids and sizes.

use std::f64::consts::TAU;
use std::iter;
use std::ops::Range;

use fastrand::Rng;

const LONGEST_TEXT: usize = 400_000;
const PROJECTS: usize = 40;

/// Long runs of text that records quote slices of, which is far faster than making each one up.
pub struct Vocabulary {
    words: Vec<String>,
    prose: String,
    code: String,
    base64: String,
}

impl Vocabulary {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut ranked: Vec<String> = (0..40_000).map(|_| made_up_word(&mut rng)).collect();
        ranked.splice(300..300, ["naïve", "größe", "日本語", "→"].map(String::from));
        // A log-uniform rank gives Zipf's law, so a search index grows as it does on real text.
        let mut word_rng = rng.fork();
        let mut word = || ranked[(ranked.len() as f64).powf(word_rng.f64()) as usize - 1].as_str();

        let mut prose = String::new();
        for _ in 0..40_000 {
            let mut sentence =
                iter::repeat_with(&mut word).take(rng.usize(5..=18)).collect::<Vec<_>>().join(" ");
            if let Some(initial) = sentence.get_mut(..1) {
                initial.make_ascii_uppercase();
            }
            prose.extend([&sentence, ". "]);
        }
        let code = (0..80_000)
            .map(|line| {
                format!(
                    "{line:>5}\t    let {} = {}.{}(\"{}\", {});\n",
                    word(),
                    word(),
                    word(),
                    word(),
                    word()
                )
            })
            .collect();
        Self {
            words: iter::repeat_with(word)
                .filter(|word| word.is_ascii())
                .take(2000)
                .map(String::from)
                .collect(),
            prose,
            code,
            base64: iter::repeat_with(|| rng.alphanumeric()).take(2 * LONGEST_TEXT).collect(),
        }
    }

    /// The same text each time, like a vendor's system prompt.
    pub fn instructions(&self) -> &str {
        &self.prose[..self.prose.floor_char_boundary(18_000)]
    }
}

fn made_up_word(rng: &mut Rng) -> String {
    const CONSONANTS: &[u8] = b"bcdfghklmnprstv";
    const ENDINGS: [&str; 7] = ["a", "e", "i", "o", "u", "er", "in"];
    let mut word = String::new();
    for _ in 0..rng.u8(1..=4) {
        word.push(CONSONANTS[rng.usize(..CONSONANTS.len())].into());
        word.push_str(ENDINGS[rng.usize(..ENDINGS.len())]);
    }
    word
}

pub struct Chance<'a> {
    pub vocabulary: &'a Vocabulary,
    rng: Rng,
}

impl<'a> Chance<'a> {
    pub fn new(vocabulary: &'a Vocabulary, seed: u64) -> Self {
        Self { vocabulary, rng: Rng::with_seed(seed).fork() }
    }

    pub fn odds(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    pub fn within(&mut self, range: Range<u64>) -> u64 {
        self.rng.u64(range)
    }

    pub fn uuid(&mut self) -> String {
        uuid::Builder::from_random_bytes(self.rng.u128(..).to_be_bytes()).into_uuid().to_string()
    }

    pub fn hex(&mut self, digits: usize) -> String {
        iter::repeat_with(|| self.rng.digit(16)).take(digits).collect()
    }

    pub fn project(&mut self) -> String {
        format!("/home/dev/src/{}app", self.vocabulary.words[self.rng.usize(..PROJECTS)])
    }

    /// Pareto: most sessions have one turn, and a few have hundreds.
    pub fn turns(&mut self) -> u64 {
        (self.above_zero().powf(-1.0 / 1.1) as u64).min(600)
    }

    /// A turn's requests to the model: a shell command each, then `None` for the final answer.
    pub fn requests(&mut self) -> Vec<Option<String>> {
        let commands = ((-7.0 * self.above_zero().ln()) as usize).min(80);
        let words = &self.vocabulary.words;
        let mut word = || &words[self.rng.usize(..words.len())];
        (0..commands).map(|_| Some(format!("rg -n {} src/{}", word(), word()))).chain([None]).collect()
    }

    pub fn prose(&mut self, typical_length: u32) -> &'a str {
        self.slice(&self.vocabulary.prose, typical_length)
    }

    pub fn code(&mut self, typical_length: u32) -> &'a str {
        self.slice(&self.vocabulary.code, typical_length)
    }

    pub fn base64(&mut self, typical_length: u32) -> &'a str {
        self.slice(&self.vocabulary.base64, typical_length)
    }

    /// Lengths are log-normal.
    fn slice(&mut self, pool: &'a str, typical_length: u32) -> &'a str {
        let normal = (-2.0 * self.above_zero().ln()).sqrt() * (TAU * self.rng.f64()).cos();
        let length = ((normal.exp() * f64::from(typical_length)) as usize + 12).min(LONGEST_TEXT);
        let start = self.rng.usize(..pool.len() - length);
        pool[pool.floor_char_boundary(start)..pool.floor_char_boundary(start + length)].trim()
    }

    fn above_zero(&mut self) -> f64 {
        1.0 - self.rng.f64()
    }
}
