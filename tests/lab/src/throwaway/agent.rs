//! A stand-in in a pane, driven from the keyboard as a user would.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use uuid::Uuid;

use super::{Throwaway, eventually};
use crate::stand_in::Report;

pub struct Agent<'a> {
    pub pane: String,
    pub cwd: PathBuf,
    /// As of the last time that it came to rest.
    pub report: Report,
    throwaway: &'a Throwaway,
    server: &'static str,
    report_file: PathBuf,
}

impl<'a> Agent<'a> {
    pub(super) fn start(
        throwaway: &'a Throwaway,
        server: &'static str,
        project: &str,
        command: &[&str],
    ) -> Result<Self> {
        let cwd = throwaway.home().join(project);
        fs::create_dir_all(&cwd)?;
        let report_file = throwaway.scratch(&Uuid::new_v4().to_string());
        let script = format!(
            "exec {} --report {} 2>{}",
            shlex::try_join(command.iter().copied())?,
            report_file.display(),
            errors_file(&report_file).display()
        );
        // The server outlives its agents, as a user's does. The size is that of the recorded screens.
        let server_stays = ["set-option", "-s", "exit-empty", "off", ";"];
        let new_pane = ["new-session", "-d", "-x", "120", "-y", "40", "-P", "-F", "#{pane_id}"];
        let program = ["-c", &cwd.to_string_lossy(), &script];
        let pane = throwaway.tmux(server, &[&server_stays[..], &new_pane, &program].concat())?;
        let report = report_after(&report_file, 0)?;
        Ok(Self { pane: pane.trim().to_owned(), cwd, report, throwaway, server, report_file })
    }

    /// Types a line, and returns when the stand-in holds or has finished with it.
    pub fn submit(&mut self, line: &str) -> Result<()> {
        self.type_line(line)?;
        self.await_rest()
    }

    /// Ends a hold, and returns at the next one or at the turn's end.
    pub fn proceed(&mut self) -> Result<()> {
        ensure!(self.report.in_turn, "the stand-in is not holding");
        self.tmux("send-keys", &["Enter"])?;
        self.await_rest()
    }

    /// Plays a whole turn.
    pub fn play(&mut self, line: &str) -> Result<()> {
        self.submit(line)?;
        while self.report.in_turn {
            self.proceed()?;
        }
        Ok(())
    }

    /// Whether it has played every line that it was started with.
    pub fn is_done(&self) -> Result<bool> {
        Ok(report_after(&self.report_file, 0)?.done)
    }

    pub fn exit(&self) -> Result<()> {
        self.type_line("/exit")
    }

    pub fn kill(&self) -> Result<()> {
        let pid = Pid::from_raw(self.report.pid.try_into()?).context("the stand-in has no pid")?;
        Ok(kill_process(pid, Signal::KILL)?)
    }

    pub fn screen(&self) -> Result<String> {
        self.tmux("capture-pane", &["-p"])
    }

    fn type_line(&self, line: &str) -> Result<()> {
        self.tmux("send-keys", &["-l", &format!("{line}\r")]).map(drop)
    }

    fn await_rest(&mut self) -> Result<()> {
        self.report = report_after(&self.report_file, self.report.rests)?;
        Ok(())
    }

    fn tmux(&self, verb: &str, arguments: &[&str]) -> Result<String> {
        self.throwaway.tmux(self.server, &[&[verb, "-t", &self.pane], arguments].concat())
    }
}

fn report_after(file: &Path, rests: u32) -> Result<Report> {
    let report = eventually(|| {
        let report: Report = serde_json::from_str(&fs::read_to_string(file)?)?;
        ensure!(report.rests > rests, "it has not come to rest");
        Ok(report)
    });
    let errors = || fs::read_to_string(errors_file(file)).unwrap_or_default();
    report.with_context(|| format!("the stand-in is stuck or gone. {}", errors()))
}

fn errors_file(report_file: &Path) -> PathBuf {
    report_file.with_added_extension("errors")
}
