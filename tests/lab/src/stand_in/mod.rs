//! A stand-in for a vendor's CLI, which replays turns of that vendor's recording in `tests/fixtures`.
//!
//! The lab's binary becomes one when it is started under an engine's name. It then writes that
//! engine's store in the current `HOME`, paints its screens and runs the hooks installed there, with
//! fresh ids, the real directory and the present time. [`Options`] says how to drive it.

mod claude;
mod codex;
mod engine;
mod hooks;
mod opencode;
mod pi;
mod recording;
mod rewrite;
mod terminal;
mod transcript;

use std::fs;
use std::path::PathBuf;
use std::process::{self, Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use serde::{Deserialize, Serialize};

pub use engine::{Engine, Scene};
use engine::{Launch, Vendor};
use recording::{Channel, Cue, Recording};
use rewrite::Rewriter;
use terminal::Terminal;

pub static ENGINES: [&Engine; 4] = [&claude::ENGINE, &codex::ENGINE, &opencode::ENGINE, &pi::ENGINE];

/// A stand-in for this agent, which replays recorded turns.
///
/// Type `SCENE: PROMPT` to play a turn under that prompt. The scenes are plain (the default), tool,
/// approval, denial, question, interrupt and error. Wherever the real agent was at work or waiting,
/// the stand-in holds until any key is pressed. `!COMMAND` starts a command, and `/exit` quits.
#[derive(Parser)]
pub struct Options {
    /// Play this line before reading the keyboard; may be repeated
    #[arg(long, value_name = "LINE")]
    play: Vec<String>,
    /// End each hold after this long instead of at a key, and rest as long before each --play line
    #[arg(long, value_name = "MILLISECONDS")]
    pace: Option<u64>,
    /// Play this one line with no screen, then exit
    #[arg(short, long, value_name = "LINE", conflicts_with = "play")]
    print: Option<String>,
    /// Be in this session, as Claude only, instead of a new one
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Rewrite this JSON file each time that the stand-in comes to rest
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

/// The stand-in's own account of itself: what tests hold Paddock's against.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub pid: u32,
    pub session: String,
    /// How many times it has come to rest, at the prompt or in a hold.
    pub rests: u32,
    pub in_turn: bool,
    /// It is at the prompt with no `--play` line left.
    pub done: bool,
}

/// Runs as `engine` until `/exit` or the end of input.
pub fn run(engine: &'static Engine, options: &Options) -> Result<()> {
    let launch = Launch::here(options.print.is_some(), options.session.clone())?;
    let recording = Recording::load(engine)?;
    let vendor = (engine.start)(&launch)?;
    let mut stand_in = StandIn {
        rewriter: Rewriter::new(&launch, &recording, vendor.session()),
        terminal: Terminal::open(launch.headless)?,
        engine,
        options,
        recording,
        vendor,
        title: None,
        rests: 0,
    };
    stand_in.play(&stand_in.recording.opening.clone())?;
    stand_in.show(engine.start_screen)?;
    match &options.print {
        Some(line) => stand_in.obey(line)?,
        None => stand_in.converse()?,
    }
    stand_in.play(&stand_in.recording.closing.clone())?;
    stand_in.show("exited")
}

struct StandIn<'a> {
    engine: &'static Engine,
    options: &'a Options,
    recording: Recording,
    rewriter: Rewriter,
    terminal: Terminal,
    vendor: Box<dyn Vendor>,
    /// The first prompt, once there is one.
    title: Option<String>,
    rests: u32,
}

impl StandIn<'_> {
    fn converse(&mut self) -> Result<()> {
        let mut scripted = self.options.play.iter().cloned();
        loop {
            self.report(false, scripted.len() == 0)?;
            let line = match scripted.next() {
                Some(line) => {
                    thread::sleep(Duration::from_millis(self.options.pace.unwrap_or(0)));
                    Some(line)
                }
                None => self.terminal.line()?,
            };
            match line.as_deref().map(str::trim) {
                None | Some("/exit" | "/quit") => return Ok(()),
                Some("") => {}
                Some(line) => self.obey(line)?,
            }
        }
    }

    fn obey(&mut self, line: &str) -> Result<()> {
        if let Some(command) = line.strip_prefix('!') {
            let mut shell = Command::new("/bin/sh");
            let mut child = shell.args(["-c", command]).stdin(Stdio::null()).stdout(Stdio::null()).spawn()?;
            thread::spawn(move || child.wait());
            return Ok(());
        }
        let named =
            line.split_once(':').and_then(|(name, prompt)| Some((Scene::from_str(name, true).ok()?, prompt)));
        let (scene, prompt) = named.unwrap_or((Scene::Plain, line));
        self.turn(scene, prompt.trim())
    }

    fn turn(&mut self, scene: Scene, prompt: &str) -> Result<()> {
        let name = self.engine.name;
        let take = self.engine.take(scene).with_context(|| format!("{name} has no {scene} scene"))?;
        let (recorded_prompt, bursts) = self.recording.turn(take)?;
        self.rewriter.begin_turn(&recorded_prompt, prompt);

        let is_first = self.title.is_none();
        self.title.get_or_insert_with(|| prompt.to_owned());
        self.show("working")?;
        if is_first {
            self.play(&self.recording.preamble.clone())?;
            self.vendor.name_session(prompt)?;
        }
        let mut bursts = bursts.iter();
        for (index, beat) in take.beats.iter().enumerate() {
            if index > 0 {
                self.hold()?;
            }
            for burst in bursts.by_ref().take(beat.bursts) {
                self.play(burst)?;
            }
            self.show(beat.screen)?;
        }
        Ok(())
    }

    fn hold(&mut self) -> Result<()> {
        self.report(true, false)?;
        match self.options.pace {
            Some(pace) => thread::sleep(Duration::from_millis(pace)),
            None => self.terminal.wait_for_key()?,
        }
        Ok(())
    }

    fn play(&mut self, cues: &[Cue]) -> Result<()> {
        for cue in cues {
            let line = self.rewriter.rewrite(&cue.line);
            match cue.channel {
                Channel::Store => self.vendor.store(&line)?,
                Channel::Status => self.vendor.status(serde_json::from_str(&line)?)?,
                Channel::Hook => self.vendor.hook(serde_json::from_str(&line)?)?,
            }
        }
        Ok(())
    }

    fn show(&mut self, screen: &str) -> Result<()> {
        let text = self.recording.screen(screen)?.replace(&self.recording.session, self.vendor.session());
        self.terminal.paint(&text, &self.vendor.pane_title(screen, self.title.as_deref()))
    }

    fn report(&mut self, in_turn: bool, done: bool) -> Result<()> {
        self.rests += 1;
        let Some(path) = &self.options.report else { return Ok(()) };
        let session = self.vendor.session().to_owned();
        let report = Report { pid: process::id(), session, rests: self.rests, in_turn, done };
        let draft = path.with_added_extension("draft");
        fs::write(&draft, serde_json::to_string(&report)?)?;
        Ok(fs::rename(draft, path)?)
    }
}
