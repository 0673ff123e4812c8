//! A conversation as a series of blocks, each of which prints for a terminal or as Markdown.

use anyhow::Result;
use paddock_engines::{Feature, Key, Outcome, Step, Tool, Turn, engine};

use crate::store::StoredSession;
use crate::ui::{self, Ui, words};

#[derive(Clone, Copy)]
pub enum Format {
    Terminal,
    Markdown,
}

pub enum Block<'a> {
    Heading(&'a StoredSession),
    Prompt(&'a Turn),
    Interjection(&'a str),
    Reasoning(&'a str),
    Message(&'a str),
    Call(&'a Tool),
    CallFailed(&'a Tool),
    Compaction,
    End(&'a Turn, Outcome),
}

/// Each block, with a key that stays the same as the conversation grows.
pub fn blocks<'a>(
    session: &'a StoredSession,
    turns: &'a [Turn],
    with_reasoning: bool,
) -> Vec<(Key, Block<'a>)> {
    let mut blocks = vec![(Key::default(), Block::Heading(session))];
    for turn in turns {
        blocks.push((turn.key, Block::Prompt(turn)));
        for (index, step) in turn.steps.iter().enumerate() {
            let key = turn.key.child(index.to_le_bytes());
            match step {
                Step::Prompt(text) => blocks.push((key, Block::Interjection(text))),
                Step::Reasoning(text) => {
                    blocks.extend(with_reasoning.then_some((key, Block::Reasoning(text))))
                }
                Step::Message(text) => blocks.push((key, Block::Message(text))),
                Step::Compaction => blocks.push((key, Block::Compaction)),
                Step::Tool(index) => {
                    let tool = &turn.tools[*index];
                    blocks.push((key, Block::Call(tool)));
                    blocks.extend(
                        (tool.ok == Some(false)).then(|| (key.child("failed"), Block::CallFailed(tool))),
                    );
                }
            }
        }
        if let Some((outcome, at)) = turn.outcome.zip(turn.ended_at) {
            blocks.push((turn.key.child(at.to_string()), Block::End(turn, outcome)));
        }
    }
    blocks
}

impl Block<'_> {
    pub fn print(&self, ui: &mut Ui, format: Format) -> Result<()> {
        match format {
            Format::Terminal => self.print_styled(ui),
            Format::Markdown => ui.line(ui::PLAIN, &self.markdown()),
        }
    }

    fn print_styled(&self, ui: &mut Ui) -> Result<()> {
        match *self {
            Block::Heading(session) => {
                ui.line(ui::BOLD, session.summary.title().unwrap_or("Untitled"))?;
                ui.line(ui::DIM, &about(session))
            }
            Block::Prompt(turn) => {
                ui.line(ui::DIM, &format!("\n{}", words::local_time(turn.started_at)))?;
                ui.line(ui::BOLD, &prefixed("> ", &turn.prompt))
            }
            Block::Interjection(text) => ui.line(ui::BOLD, &prefixed("> ", text)),
            Block::Reasoning(text) => ui.line(ui::DIM.italic(), &prefixed("  ", text)),
            Block::Message(text) => ui.line(ui::PLAIN, text),
            Block::Call(tool) => {
                ui.part(ui::ACTIVE, &format!("  {}", tool.call.tool))?;
                ui.line(ui::PLAIN, format!(" {}{}", tool.call.summary, change(tool)).trim_end())
            }
            Block::CallFailed(tool) => {
                ui.line(ui::BAD, format!("    failed: {}", excerpt(tool)).trim_end_matches(": "))
            }
            Block::Compaction => ui.line(ui::DIM, "  (compacted)"),
            Block::End(turn, outcome) => ui.line(
                if outcome == Outcome::Failed { ui::BAD } else { ui::DIM },
                &format!("[{}]", ending(turn, outcome)),
            ),
        }
    }

    fn markdown(&self) -> String {
        match *self {
            Block::Heading(session) => {
                format!("# {}\n\n{}", session.summary.title().unwrap_or("Untitled"), code(&about(session)))
            }
            Block::Prompt(turn) => {
                format!("\n## {}\n\n{}", words::local_time(turn.started_at), prefixed("> ", &turn.prompt))
            }
            Block::Interjection(text) => format!("\n{}", prefixed("> ", text)),
            Block::Reasoning(text) => format!("\n*Reasoning:* {text}"),
            Block::Message(text) => format!("\n{text}"),
            Block::Call(tool) => {
                format!("\n- {}{}", code(&format!("{} {}", tool.call.tool, tool.call.summary)), change(tool))
            }
            Block::CallFailed(tool) => format!("  - failed {}", code(excerpt(tool))),
            Block::Compaction => "\n*Compacted*".to_owned(),
            Block::End(turn, outcome) => format!("\n{}", code(&ending(turn, outcome))),
        }
    }
}

fn about(session: &StoredSession) -> String {
    let info = &session.summary.info;
    let cwd = info.cwd.as_ref().map(words::short_path);
    let facts =
        [Some(&session.engine), info.model.as_ref(), cwd.as_ref(), info.branch.as_ref(), Some(&session.id)];
    let is_uncounted =
        engine(&session.engine).is_some_and(|engine| !engine.features().contains(&Feature::Usage));
    let facts = facts.into_iter().flatten().map(String::as_str);
    facts.chain(is_uncounted.then_some("tokens not recorded")).collect::<Vec<_>>().join(" · ")
}

fn ending(turn: &Turn, outcome: Outcome) -> String {
    let took = turn.ended_at.map(|end| words::span(end.since(turn.started_at))).unwrap_or_default();
    let changed = (!turn.files.is_empty())
        .then(|| format!(", {} changed", words::counted(turn.files.len() as u64, "file")));
    let reason = turn.error.as_ref().map(|reason| format!(": {reason}"));
    format!("{outcome} after {took}{}{}", changed.unwrap_or_default(), reason.unwrap_or_default())
}

fn change(tool: &Tool) -> String {
    let files = &tool.call.files;
    let (added, removed) =
        files.iter().fold((0, 0), |(added, removed), file| (added + file.added, removed + file.removed));
    if files.is_empty() { String::new() } else { format!(" (+{added} -{removed})") }
}

fn excerpt(tool: &Tool) -> &str {
    tool.excerpt.as_deref().unwrap_or_default()
}

fn prefixed(prefix: &str, text: &str) -> String {
    text.lines().map(|line| format!("{prefix}{line}")).collect::<Vec<_>>().join("\n")
}

/// One line as a Markdown code span, whatever backticks it holds.
fn code(text: &str) -> String {
    let text = text.trim();
    match text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0) {
        _ if text.is_empty() => String::new(),
        0 => format!("`{text}`"),
        longest => format!("{fence} {text} {fence}", fence = "`".repeat(longest + 1)),
    }
}
