//! Starting Cursor.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::launch::FirstPrompt;
use crate::{Env, Launcher, Mode};

const PATIENCE: Duration = Duration::from_secs(10);

pub(super) static LAUNCHER: Launcher = Launcher {
    // Its `--mode=ask` is read-only, and not our `ask`.
    modes: &[
        (Mode::Auto, &["--auto-review"]),
        (Mode::Ask, &[]),
        (Mode::Plan, &["--mode=plan"]),
        (Mode::Bypass, &["--force"]),
    ],
    mode_flags: &["--auto-review", "--mode", "--plan", "-f", "--force", "--yolo"],
    model_flags: &["--model"],
    prompt: FirstPrompt::Operand,
    preassign: None,
    resume: &["--resume"],
    quit: "/quit",
    home_variables: &[
        ("CURSOR_CONFIG_DIR", |home| Some(&home.config)),
        ("CURSOR_DATA_DIR", |home| Some(&home.data)),
    ],
    own_variables: &["CURSOR_AGENT", "CURSOR_INVOKED_AS"],
    relay: None,
    recall: None,
    finish: |_, _| Ok(()),
};

/// A build from before `--auto-review` has only `--force`. That allows more, so it takes proof of such a build.
pub(super) fn mode_words(mode: Mode, env: &Env) -> Option<&'static [&'static str]> {
    let is_old = || help(env).is_some_and(|help| help.contains("--force") && !help.contains("--auto-review"));
    LAUNCHER.words_for(if mode == Mode::Auto && is_old() { Mode::Bypass } else { mode })
}

fn help(env: &Env) -> Option<String> {
    let mut command = Command::new(super::PROGRAM.name);
    command.arg("--help").env_clear().envs(env.variables());
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (stdout, (sender, printed)) = (child.stdout.take()?, mpsc::channel());
    std::thread::spawn(move || sender.send(std::io::read_to_string(stdout)));
    let help = printed.recv_timeout(PATIENCE);
    let _ = child.kill().and_then(|()| child.wait());
    help.ok()?.ok()
}
