//! A user's home directory that lasts for one test, and the program run in it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const PADDOCK: &str = env!("CARGO_BIN_EXE_paddock");
/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Sandbox {
    pub home: PathBuf,
    pub state: PathBuf,
    variables: Vec<(&'static str, PathBuf)>,
    _folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        Sandbox { state: home.join(".local/state/paddock"), home, variables: Vec::new(), _folder: folder }
    }

    /// One that holds a copy of each engine's recording.
    pub fn with_recordings(engines: &[&str]) -> Sandbox {
        let sandbox = Sandbox::new();
        for engine in engines {
            for (path, bytes) in files(&fixture(engine).join("home")) {
                sandbox.write(path, bytes);
            }
        }
        sandbox
    }

    pub fn with_state_at(mut self, folder: &str) -> Sandbox {
        self.state = self.path(folder);
        self.variables.push(("PADDOCK_HOME", self.state.clone()));
        self
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.home.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn append(&self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        File::options().append(true).open(self.path(path)).unwrap().write_all(text.as_ref()).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Every file but Paddock's own.
    pub fn vendors_files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = files(&self.home);
        files.retain(|path, _| !self.path(path).starts_with(&self.state));
        files
    }

    /// `program`, which finds no agent, no tmux server and no key.
    pub fn program(&self, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(args).current_dir(&self.home).stdin(Stdio::null()).env_clear();
        command.env("HOME", &self.home).env("PATH", self.path("bin")).env("TMUX_TMPDIR", &self.home);
        command.env("TZ", "UTC0").envs(self.variables.iter().cloned());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.program(PADDOCK, args)
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        run(&mut self.command(args))
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        run(self.command(args).arg("--json")).json()
    }

    #[track_caller]
    pub fn events(&self, args: &[&str]) -> Vec<Value> {
        let printed = run(self.command(&["events"]).args(args)).ok();
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The ids that `sessions` lists.
    #[track_caller]
    pub fn sessions(&self, args: &[&str]) -> Vec<String> {
        column(&self.json(&[&["sessions"], args].concat()), "id")
    }

    pub fn total(&self) -> Value {
        self.json(&["usage"])["total"].take()
    }

    /// Neither reads any history nor starts the daemon.
    pub fn status(&self) -> Value {
        self.json(&["daemon", "status"])
    }

    /// Returns its pid.
    pub fn start_daemon(&self) -> u64 {
        self.json(&["daemon", "start"])["pid"].as_u64().unwrap()
    }

    /// Runs a command that goes on printing.
    pub fn follow(&self, args: &[&str]) -> Follower {
        let mut child = self.command(args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Follower { _process: Process(child), lines }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if self.state.join("daemon.sock").exists() {
            let _ = self.command(&["daemon", "stop"]).output();
        }
    }
}

/// A child that does not outlive its test.
pub struct Process(pub Child);

impl Process {
    pub fn exit_code(&mut self) -> Option<i32> {
        wait_until("the process exits", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Follower {
    _process: Process,
    lines: mpsc::Receiver<String>,
}

impl Follower {
    /// The next lines, up to the one that holds `text`.
    #[track_caller]
    pub fn until(&self, text: &str) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        while !lines.last().is_some_and(|line| line.contains(text)) {
            let Ok(line) = self.lines.recv_timeout(PATIENCE) else { panic!("no {text:?} after {lines:#?}") };
            lines.push(line);
        }
        lines
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn assert_fails(&self, code: i32, words: &[&str]) {
        assert!(
            self.code == Some(code) && words.iter().all(|word| self.err.contains(word)),
            "{words:?}: {self:?}"
        );
    }
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

pub fn engine_names() -> Vec<&'static str> {
    paddock_engines::engines().iter().map(|engine| engine.name()).collect()
}

pub fn fixture(engine: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(engine)
}

/// The files under `folder`, by their paths from it.
pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries =
        WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    entries
        .map(|file| (file.path().strip_prefix(folder).unwrap().into(), fs::read(file.path()).unwrap()))
        .collect()
}

/// One text field of each row.
pub fn column(rows: &Value, field: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
