//! The stand-in's keyboard and screen.

use std::io::{self, BufRead, IsTerminal, Write};

use anyhow::Result;
use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

pub struct Terminal {
    headless: bool,
    /// The settings to put back.
    original: Option<Termios>,
}

impl Terminal {
    /// Turns off echo and line editing, so that one key ends a hold and leaves the screen as recorded.
    pub fn open(headless: bool) -> Result<Self> {
        if headless || !io::stdin().is_terminal() {
            return Ok(Self { headless, original: None });
        }
        let original = termios::tcgetattr(io::stdin())?;
        let mut keywise = original.clone();
        keywise.local_modes -= LocalModes::ECHO | LocalModes::ICANON;
        keywise.special_codes[SpecialCodeIndex::VMIN] = 1;
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &keywise)?;
        Ok(Self { headless, original: Some(original) })
    }

    /// `None` at the end of input.
    pub fn line(&self) -> Result<Option<String>> {
        Ok(io::stdin().lines().next().transpose()?)
    }

    /// Also returns at the end of input.
    pub fn wait_for_key(&self) -> Result<()> {
        let mut input = io::stdin().lock();
        // One key may be several bytes, which arrive together.
        let length = input.fill_buf()?.len();
        input.consume(length);
        Ok(())
    }

    pub fn paint(&self, screen: &str, title: &str) -> Result<()> {
        const WRAP_OFF: &str = "\x1b[?7l";
        const WRAP_ON: &str = "\x1b[?7h";
        const CLEAR: &str = "\x1b[H\x1b[2J";
        if self.headless {
            return Ok(());
        }
        let frame = format!("\x1b]2;{title}\x07{WRAP_OFF}{CLEAR}{}{WRAP_ON}", screen.trim_end());
        let mut output = io::stdout().lock();
        output.write_all(frame.as_bytes())?;
        Ok(output.flush()?)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Some(original) = &self.original {
            // This fails only when the terminal is gone.
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, original);
        }
    }
}
