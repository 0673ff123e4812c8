//! A recap as lines for people.

use paddock_engines::{FileEdit, Outcome, one_line};

use super::Recap;
use crate::ui::words::{self, counted};

/// Of each list, only so many of the latest are named.
const TURNS: usize = 25;
const FILES: usize = 20;
const FAILURES: usize = 5;
const HEADLINES_IN_BRIEF: usize = 4;

pub enum Line {
    Heading(String),
    Facts(String),
    /// What needs the user.
    Urgent(String),
    Section(String),
    /// A list's item, at this depth.
    Item(usize, String),
    Prose(String),
}

impl Recap {
    /// All of it.
    pub fn in_full(&self) -> Vec<Line> {
        let place = self.cwd.as_ref().map(words::short_path);
        let names = [
            Some(self.engine.clone()),
            self.agent.clone(),
            place,
            self.branch.clone(),
            Some(self.id.clone()),
        ];
        let mut lines = vec![
            Line::Heading(one_line(self.title.as_deref().unwrap_or("Untitled"), 100)),
            Line::Facts(names.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
            Line::Facts(format!("{} · {}", self.ending(), self.effort())),
        ];
        lines.extend(self.needs.clone().map(Line::Urgent));
        lines.extend(self.summary.clone().map(Line::Prose));

        let (earlier, turns) = latest(&self.turns, TURNS);
        lines.extend((!turns.is_empty()).then(|| Line::Section("Asked".to_owned())));
        lines.extend((earlier > 0).then(|| Line::Item(0, format!("({} earlier)", counted(earlier, "turn")))));
        for turn in turns {
            lines.extend([Line::Item(0, one_line(&turn.prompt, 120)), Line::Item(1, turn.headline.clone())]);
        }
        lines.extend(self.changes().map(|changes| Line::Section(format!("Changed {changes}"))));
        lines.extend(self.file_lines().into_iter().map(|file| Line::Item(0, file)));
        lines.extend(self.runs().map(|runs| Line::Section(format!("Ran {runs}"))));
        lines.extend(self.command_lines().into_iter().map(|command| Line::Item(0, command)));
        lines.extend((!self.commits.is_empty()).then(|| Line::Section("Committed".to_owned())));
        lines.extend(self.commits.iter().map(|subject| Line::Item(0, subject.clone())));
        lines
    }

    /// As an item of a stand-up.
    pub fn in_brief(&self, short_id: &str) -> Vec<Line> {
        let title = one_line(self.title.as_deref().unwrap_or("Untitled"), 70);
        let name = self.agent.as_deref().unwrap_or(short_id);
        let mut lines = vec![Line::Item(
            0,
            format!("{title} ({} {name}): {}", self.engine, self.ending().to_lowercase()),
        )];
        lines.extend(self.needs.iter().chain(&self.summary).map(|line| Line::Item(1, one_line(line, 600))));
        // A failure that needs the user has been told already.
        let told =
            self.turns.len() - usize::from(self.outcome == Some(Outcome::Failed) && self.needs.is_some());
        let (earlier, turns) = latest(&self.turns[..told], HEADLINES_IN_BRIEF);
        lines.extend((earlier > 0).then(|| Line::Item(1, format!("({} earlier)", counted(earlier, "turn")))));
        lines.extend(turns.iter().map(|turn| Line::Item(1, turn.headline.clone())));
        lines.extend(self.commits.iter().map(|subject| Line::Item(1, format!("Committed \"{subject}\""))));
        let facts = [self.changes(), self.runs(), Some(self.effort())];
        lines.push(Line::Item(1, facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")));
        lines
    }

    pub(super) fn ending(&self) -> &'static str {
        match self.outcome {
            _ if self.is_working => "Working",
            Some(Outcome::Completed) => "Completed",
            Some(Outcome::Interrupted) => "Interrupted",
            Some(Outcome::Failed) => "Failed",
            None if self.needs.is_some() => "Waiting",
            None => "Not finished",
        }
    }

    pub(super) fn file_lines(&self) -> Vec<String> {
        let mut files: Vec<&FileEdit> = self.files.iter().collect();
        files.sort_by_key(|file| std::cmp::Reverse(u64::from(file.added) + u64::from(file.removed)));
        let named = files
            .iter()
            .take(FILES)
            .map(|file| format!("`{}` +{} -{}", self.relative(&file.path), file.added, file.removed));
        named.chain((files.len() > FILES).then(|| format!("({} more)", files.len() - FILES))).collect()
    }

    /// A few commands are all named. Of many, only those that failed are.
    pub(super) fn command_lines(&self) -> Vec<String> {
        let is_few = self.commands.len() <= 2 * FAILURES;
        let named: Vec<_> =
            self.commands.iter().filter(|command| is_few || command.ok == Some(false)).collect();
        let line = |command: &&super::Command| {
            let why = command
                .excerpt
                .as_ref()
                .map(|excerpt| format!(": {}", one_line(&super::headline::reason(excerpt), 100)));
            let ending = if command.ok == Some(false) {
                format!(" failed{}", why.unwrap_or_default())
            } else {
                String::new()
            };
            format!("`{}`{ending}", one_line(&command.command, 100))
        };
        latest(&named, if is_few { usize::MAX } else { FAILURES }).1.iter().map(line).collect()
    }

    fn effort(&self) -> String {
        let cost =
            if self.spend.is_recorded() { self.spend.cost() } else { format!("cost {}", self.spend.cost()) };
        format!(
            "{} · {} working · {cost}",
            counted(self.turns.len() as u64, "turn"),
            words::duration(self.spend.working)
        )
    }

    fn changes(&self) -> Option<String> {
        let sum =
            |lines: fn(&FileEdit) -> u32| self.files.iter().map(|file| u64::from(lines(file))).sum::<u64>();
        let (added, removed) = (sum(|file| file.added), sum(|file| file.removed));
        (!self.files.is_empty())
            .then(|| format!("{}, +{added} -{removed}", counted(self.files.len() as u64, "file")))
    }

    fn runs(&self) -> Option<String> {
        let failed = self.commands.iter().filter(|command| command.ok == Some(false)).count();
        let failures = if failed > 0 { format!(", {failed} failed") } else { String::new() };
        (!self.commands.is_empty()).then(|| counted(self.commands.len() as u64, "command") + &failures)
    }
}

/// How many are left out, and the rest.
pub(super) fn latest<T>(items: &[T], most: usize) -> (u64, &[T]) {
    let earlier = items.len().saturating_sub(most);
    (earlier as u64, &items[earlier..])
}
