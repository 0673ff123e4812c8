//! Recordings of the vendors' CLIs, and throwaway homes to read them in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use paddock_engines::{Engine, Env, Home, engine, engines};
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;

use crate::history::History;

/// One engine's recording. It is only ever read.
pub struct Fixture {
    pub engine: &'static dyn Engine,
    pub name: &'static str,
    pub folder: PathBuf,
}

/// The engine's file in `expected/`, which explains each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    pub edits: Vec<String>,
    pub failed_tools: Vec<String>,
    pub errors: Vec<String>,
    pub signals: String,
    pub home_variable: Option<String>,
    #[serde(default)]
    pub lacks: Vec<Lack>,
    pub titles: BTreeMap<String, String>,
    pub parents: BTreeMap<String, String>,
    pub screens: BTreeMap<String, Vec<String>>,
    pub commands: BTreeMap<String, String>,
}

/// What a vendor's transcripts do not have.
#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    /// A line before the first prompt.
    Header,
    /// The results of tools.
    Results,
}

impl Fixture {
    pub fn all() -> impl Iterator<Item = Fixture> {
        engines().iter().map(|engine| Fixture::of(engine.name()))
    }

    pub fn of(name: &'static str) -> Fixture {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(name);
        Fixture { engine: engine(name).unwrap(), name, folder }
    }

    pub fn text(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file))
            .unwrap_or_else(|error| panic!("{}/{file}: {error}", self.name))
    }

    pub fn lines<T: DeserializeOwned>(&self, file: &str) -> Vec<T> {
        self.text(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn expected(&self) -> Expected {
        let file = format!("{}/tests/conformance/expected/{}.toml", env!("CARGO_MANIFEST_DIR"), self.name);
        toml::from_str(&fs::read_to_string(&file).unwrap_or_else(|error| panic!("{file}: {error}"))).unwrap()
    }

    /// The recorded home, to change at will.
    pub fn copy(&self) -> Scratch {
        let (scratch, recorded) = (Scratch::new(self.name), self.folder.join("home"));
        for entry in walkdir::WalkDir::new(&recorded).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let path = scratch.path().join(entry.path().strip_prefix(&recorded).unwrap());
                write(&path, fs::read(entry.path()).unwrap());
            }
        }
        scratch
    }
}

/// A user's home directory that lasts for one test.
pub struct Scratch {
    pub engine: &'static dyn Engine,
    pub home: Home,
    folder: TempDir,
}

impl Scratch {
    pub fn new(name: &str) -> Scratch {
        let (engine, folder) = (engine(name).unwrap(), tempfile::tempdir().unwrap());
        Scratch { engine, home: engine.home(&Env::at(folder.path())), folder }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a transcript, at a path relative to the engine's data folder.
    pub fn record(&self, file: &str, records: &[Value]) -> PathBuf {
        let path = self.home.data.join(file);
        write(&path, records.iter().map(|record| format!("{record}\n")).collect::<String>());
        path
    }

    /// The transcripts that have one record a line, each with its bytes.
    pub fn line_files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let transcripts = self.engine.transcripts();
        let mut files: Vec<_> = transcripts.files(&self.home).into_iter().map(Result::unwrap).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
        files.retain(|file| transcripts.open(&self.home, file).is_some());
        files.sort();
        files.into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
    }

    /// One whole read.
    pub fn read(&self) -> History {
        let mut history = History::default();
        history.catch_up(self);
        history
    }
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}
