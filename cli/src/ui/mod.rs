//! All output: colour, width, JSON and progress are decided here.

mod table;
pub mod words;

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
pub use table::{Cell, Table, print_columns};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const ACTIVE: Style = AnsiColor::Blue.on_default();
pub const URGENT: Style = AnsiColor::Magenta.on_default().bold();

/// Standard output.
pub struct Ui {
    out: BufWriter<io::Stdout>,
    pub json: bool,
    colour: bool,
    /// `None` if it is not a terminal, and nothing is cut.
    width: Option<usize>,
}

impl Ui {
    pub fn new(json: bool) -> Ui {
        let stdout = io::stdout();
        let width = terminal_size::terminal_size_of(&stdout).map(|(width, _)| width.0.into());
        let colour = AutoStream::choice(&stdout) != ColorChoice::Never;
        Ui { out: BufWriter::with_capacity(1 << 16, stdout), json, colour, width }
    }

    /// Prints one JSON value on a line of its own.
    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        value
            .serialize(&mut serde_json::Serializer::with_formatter(&mut self.out, HarmlessJson))
            .map_err(io::Error::from)?;
        Ok(self.out.write_all(b"\n")?)
    }

    /// Prints `text` with no line break. Whatever it holds, it stays text.
    pub fn part(&mut self, style: Style, text: &str) -> Result<()> {
        let style = if self.colour { style } else { PLAIN };
        Ok(write!(self.out, "{style}{}{style:#}", harmless(text))?)
    }

    pub fn line(&mut self, style: Style, text: &str) -> Result<()> {
        self.part(style, text)?;
        Ok(self.out.write_all(b"\n")?)
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }

    /// Asks the user a question to which the answer is no unless they say yes. `None` if there is no user.
    pub fn confirm(&mut self, question: &str) -> Result<Option<bool>> {
        self.flush()?;
        if !io::stdin().is_terminal() {
            return Ok(None);
        }
        write!(io::stderr(), "{question} [y/N] ")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        Ok(Some(["y", "yes"].contains(&answer.trim().to_lowercase().as_str())))
    }
}

/// Compact JSON that also escapes the control characters above ASCII, which some terminals obey.
struct HarmlessJson;

impl serde_json::ser::Formatter for HarmlessJson {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, mut text: &str) -> io::Result<()> {
        if !text.is_ascii() {
            while let Some((at, control)) = text.char_indices().find(|(_, letter)| letter.is_control()) {
                write!(out, "{}\\u{:04x}", &text[..at], u32::from(control))?;
                text = &text[at + control.len_utf8()..];
            }
        }
        out.write_all(text.as_bytes())
    }
}

pub fn hint(text: &str) {
    let _ = writeln!(io::stderr(), "{}", harmless(text));
}

pub fn error(text: &str) {
    let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {}", harmless(text));
}

/// Runs `work`, which reports how much it has done of how much. A bar shows on a terminal if it takes long.
pub fn with_progress<T>(what: &'static str, work: impl FnOnce(&dyn Fn(u64, u64)) -> T) -> T {
    let bar = ProgressBar::hidden().with_message(what);
    bar.set_style(
        ProgressStyle::with_template("{spinner} {msg} {bar:30} {percent}%").expect("the template is valid"),
    );
    let (is_working, ended) = std::sync::mpsc::channel::<()>();
    std::thread::scope(|threads| {
        let shown = bar.clone();
        threads.spawn(move || {
            if ended.recv_timeout(Duration::from_millis(400))
                == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
            {
                shown.set_draw_target(indicatif::ProgressDrawTarget::stderr());
                while ended.recv_timeout(Duration::from_millis(100))
                    == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
                {
                    shown.tick();
                }
                shown.finish_and_clear();
            }
        });
        let result = work(&|done, total| {
            bar.set_length(total);
            bar.set_position(done);
        });
        drop(is_working);
        result
    })
}

/// `text` without the control characters that would let it drive a terminal.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let is_harmful = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    if !text.contains(is_harmful) {
        return text.into();
    }
    anstream::adapter::strip_str(text).to_string().replace(is_harmful, "").into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn escape_sequences_never_reach_the_terminal() {
        let text = "a\x1b[2Jb\x1b]0;title\x07c\x1b]52;c;eA==\x1b\\d\u{9b}\r\n\té";
        assert_eq!(super::harmless(text), "abcd\n\té");
    }
}
