//! A real CLI in a tmux pane: what a user can do to it and see of it. Knows nothing of Paddock.

use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use rustix::fs::{Mode, OFlags};

use crate::columns::{Column, Dialog, Keys, Words};
use crate::sandbox::{PROJECT, Sandbox};
use crate::scenarios::{Action, Sign};
use crate::wait::{self, VENDOR_TIMEOUT};

/// The CLIs take an Enter that follows text at once as part of a paste, two quick Escapes as one key, and
/// drop keys that reach a dialog as it opens.
const PAUSE_BEFORE_KEY: Duration = Duration::from_millis(300);

static PROMPTS_TYPED: AtomicU32 = AtomicU32::new(0);

pub struct Agent<'a> {
    sandbox: &'a Sandbox,
    pub column: &'static Column,
    pub pane: String,
    /// The process that the pane's shell started.
    pub pid: u32,
    /// The unique word that each prompt began with, oldest first.
    pub tags: Vec<String>,
    /// The gate is `cat` on a named pipe. The pipe opens for writing only once `cat` runs, and closing it
    /// ends `cat`: so the test knows when the tool starts, and decides when it ends.
    gate: Option<OwnedFd>,
}

impl<'a> Agent<'a> {
    /// Starts the column's CLI in the trusted project and waits for its prompt box.
    pub fn start(sandbox: &'a Sandbox, column: &'static Column) -> Result<Self> {
        let mut agent = Self::launch(sandbox, column, PROJECT, column.command)?;
        agent.await_prompt_box()?;
        Ok(agent)
    }

    /// Types `command` at the shell of a new pane.
    pub fn launch(
        sandbox: &'a Sandbox,
        column: &'static Column,
        folder: &str,
        command: &str,
    ) -> Result<Self> {
        // Not tmux's default login shell, which resets PATH on Debian.
        let created = sandbox.script(&format!(
            "tmux new-session -d -x 120 -y 60 -c {folder} -P -F '#{{pane_id}} #{{pane_pid}}' 'exec bash --norc'"
        ))?;
        let (pane, shell) = created.trim().split_once(' ').context("tmux named no pane")?;
        sandbox.run(&["tmux", "send-keys", "-t", pane, command, "Enter"])?;
        let pid = wait::until(VENDOR_TIMEOUT, || {
            let foreground = sandbox.run(&["cut", "-d", " ", "-f8", &format!("/proc/{shell}/stat")])?;
            ensure!(foreground.trim() != shell, "`{command}` is not running: run scripts/test-real");
            Ok(foreground.trim().parse()?)
        })?;
        Ok(Self { sandbox, column, pane: pane.to_owned(), pid, tags: Vec::new(), gate: None })
    }

    /// Waits out the start-up, and trusts Paddock's hooks if the CLI asks.
    pub fn await_prompt_box(&mut self) -> Result<()> {
        wait::until(VENDOR_TIMEOUT, || {
            if let Some(review) = &self.words().hook_review
                && matches(review.sign, &self.screen()?)
            {
                self.press(review.accept)?;
                // Pressed twice, the keys would land in the prompt box.
                wait::until(VENDOR_TIMEOUT, || {
                    ensure!(!matches(review.sign, &self.screen()?), "the hook review stays open");
                    Ok(())
                })?;
            }
            self.check(Sign::Ready)
        })
        .with_context(|| format!("no prompt box\n{}", self.picture()))
    }

    pub fn prompt(&mut self, script: &str) -> Result<()> {
        let tag = format!("Task{:04}", PROMPTS_TYPED.fetch_add(1, Ordering::Relaxed));
        self.tags.push(tag.clone());
        let mut script = script.to_owned();
        if script.contains("{ask}") {
            script = script.replace("{ask}", self.words().question.as_ref().context(NO_WORDS)?.script);
        }
        if script.contains("{delegate}") {
            script = script
                .replace("{delegate}", self.words().delegate.context(NO_WORDS)?)
                .replace("{child}", "Child job <<run {gate}>> <<say Child done>>");
        }
        if script.contains("{gate}") {
            self.sandbox.run(&["mkfifo", &self.gate_path()?])?;
            script = script.replace("{gate}", &format!("cat {tag}.gate"));
        }
        self.sandbox.run(&["tmux", "set-buffer", &format!("{tag} {script}")])?;
        let before = self.screen()?;
        self.sandbox.run(&["tmux", "paste-buffer", "-d", "-p", "-t", &self.pane])?;
        // A CLI that is slow to read the paste would read the Enter with it.
        wait::until(VENDOR_TIMEOUT, || {
            ensure!(self.screen()? != before, "the paste does not show");
            Ok(())
        })?;
        self.press(&["Enter"])
    }

    pub fn act(&mut self, action: Action) -> Result<()> {
        let words = self.words();
        match action {
            Action::Approve => self.press(self.dialog(Sign::ApprovalDialog)?.accept),
            Action::Answer => self.press(self.dialog(Sign::QuestionDialog)?.accept),
            Action::TrustFolder => self.press(self.dialog(Sign::TrustDialog)?.accept),
            Action::TrustHooks => self.press(self.dialog(Sign::HookReview)?.accept),
            Action::Deny => self.press(words.approval.as_ref().context(NO_WORDS)?.deny),
            Action::ToggleQuestionMode => self.press(words.question.as_ref().context(NO_WORDS)?.toggle_mode),
            // Where Escape only begins a denial, the keys that finish it follow. Some CLIs have another key.
            Action::Escape => match words.approval.as_ref().map(|approval| approval.deny) {
                Some(keys @ ["Escape", ..]) => self.press(keys),
                _ if words.interrupt[0] != "Escape" => self.press(words.interrupt),
                _ => self.press(&["Escape"]),
            },
            Action::Interrupt => self.press(words.interrupt),
            Action::ClearDraft => self.press(&["C-u", "BSpace", "C-u", "BSpace", "C-u"]),
            Action::OpenGate => self.gate.take().map(drop).context("no tool is at the gate"),
            Action::Compact => self.command(words.compact),
            Action::NewSession => self.command(words.new_session),
            Action::Quit => self.command(words.quit),
            // The whole job, as a launcher may stand in front of the CLI.
            Action::Kill => self.sandbox.script(&format!("kill -9 -- -{}", self.pid)).map(drop),
        }
    }

    pub fn see(&mut self, sign: Sign) -> Result<()> {
        wait::until(VENDOR_TIMEOUT, || self.check(sign))
    }

    fn check(&mut self, sign: Sign) -> Result<()> {
        let words = self.words();
        let screen = self.screen()?;
        // Earlier turns are still on the screen, with signs of their own.
        let tag_at = self.tags.last().and_then(|tag| screen.find(tag));
        let latest = &screen[tag_at.unwrap_or(0)..];
        let busy = matches(words.busy, latest);
        let ready = !busy && matches(words.ready, &screen);
        let seen = match sign {
            Sign::Ready => ready,
            Sign::Busy => busy,
            // A time or a scroll bar may stand at the line's end.
            Sign::Replying => busy && matches(r"(?m)^[^[:alnum:]]*Begun(  .*| ?)$", latest),
            Sign::Answered => {
                ready && tag_at.is_some() && matches(r"(?m)^[^[:alnum:]]*Finished(  .*| ?)$", latest)
            }
            Sign::ErrorShown => ready && matches(words.failed, latest),
            Sign::Compacted => ready && matches(words.compacted, latest),
            Sign::Cleared => ready && tag_at.is_none(),
            Sign::ApprovalDialog | Sign::QuestionDialog | Sign::TrustDialog | Sign::HookReview => {
                matches(self.dialog(sign)?.sign, latest)
            }
            Sign::AtGate => {
                let pipe = self.sandbox.outside(&self.gate_path()?);
                let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
                self.gate = rustix::fs::open(pipe, flags, Mode::empty()).ok();
                self.gate.is_some()
            }
            Sign::ProcessGone => !self.is_running(),
        };
        ensure!(seen, "the CLI never got to {sign:?}");
        Ok(())
    }

    pub fn is_running(&self) -> bool {
        self.sandbox.run(&["test", "-e", &format!("/proc/{}", self.pid)]).is_ok()
    }

    /// The screen without its blank lines, for a failure report.
    pub fn picture(&self) -> String {
        let screen = self.screen().unwrap_or_else(|error| format!("{error:#}"));
        screen.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("  | {line}\n")).collect()
    }

    fn screen(&self) -> Result<String> {
        self.sandbox.run(&["tmux", "capture-pane", "-p", "-t", &self.pane])
    }

    fn command(&self, command: &str) -> Result<()> {
        self.sandbox.run(&["tmux", "send-keys", "-t", &self.pane, "-l", command])?;
        self.press(&["Enter"])
    }

    fn press(&self, keys: Keys) -> Result<()> {
        for key in keys {
            sleep(PAUSE_BEFORE_KEY);
            self.sandbox.run(&["tmux", "send-keys", "-t", &self.pane, key])?;
        }
        Ok(())
    }

    fn dialog(&self, sign: Sign) -> Result<&'static Dialog> {
        let words = self.words();
        match sign {
            Sign::ApprovalDialog => words.approval.as_ref().map(|approval| &approval.dialog),
            Sign::QuestionDialog => words.question.as_ref().map(|question| &question.dialog),
            Sign::TrustDialog => words.folder_trust.as_ref(),
            Sign::HookReview => words.hook_review.as_ref(),
            _ => None,
        }
        .context(NO_WORDS)
    }

    fn gate_path(&self) -> Result<String> {
        Ok(format!("{PROJECT}/{}.gate", self.tags.last().context("nothing was prompted")?))
    }

    fn words(&self) -> &'static Words {
        self.column.words
    }
}

const NO_WORDS: &str = "the column has no words for this on this engine";

fn matches(sign: &str, screen: &str) -> bool {
    Regex::new(sign).expect("a sign is a valid regular expression").is_match(screen)
}
