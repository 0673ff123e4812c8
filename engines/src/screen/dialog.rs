//! A dialog as it was read, and the next key toward an answer.

use std::cmp::Ordering;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::form::{Form, Opens, OwnAnswer};
use super::rows::{Rows, split_tick};
use super::view::regex;
use crate::WaitingFor;
use crate::text::masked;

/// Stands for a row that has scrolled out of sight, so that the others keep their numbers.
const HIDDEN: &str = "…";

/// A question on the screen, which has the keyboard until it is answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Dialog {
    /// Its own words, as far as the pane shows them, and then the options' descriptions.
    pub text: String,
    /// The labels of its rows.
    pub options: Vec<String>,
    /// `None` for the user's own menu, or a dialog of unknown purpose.
    #[serde(skip)]
    pub needs: Option<WaitingFor>,
    #[serde(skip)]
    form: &'static Form,
    /// A hash of the words before masking, which could make two commands look alike.
    #[serde(skip)]
    identity: u64,
    #[serde(skip)]
    selected: Option<usize>,
    /// What the text field holds, if one is open.
    #[serde(skip)]
    typed: Option<String>,
}

/// What the user wants of a dialog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice<'a> {
    /// The plain yes of an approval, for this once.
    Approve,
    /// Refuse an approval, or dismiss a question.
    Deny,
    /// An option, counted from 1.
    Row(usize),
    /// An option's label in any letter case, or the start of just one; else free text, where that is taken.
    Text(&'a str),
}

/// One step toward an answer. Keys have their tmux names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Press this key, wait for the screen to change, read it and ask again.
    Toward(&'static str),
    /// Paste the choice's text, wait for the screen to change, read it and ask again.
    Type,
    /// Press this key, which answers.
    Finish(&'static str),
}

impl Dialog {
    pub(super) fn new(
        form: &'static Form,
        needs: Option<WaitingFor>,
        words: &str,
        rows: Rows,
        typed: Option<String>,
    ) -> Dialog {
        let described = rows.shown.iter().filter(|row| !row.description.is_empty());
        let descriptions: String =
            described.map(|row| format!("\n{}: {}", row.label, row.description)).collect();
        let labels = std::iter::repeat_n(HIDDEN, rows.above)
            .chain(rows.shown.iter().map(|row| row.label.as_str()))
            .chain(std::iter::repeat_n(HIDDEN, rows.below))
            .chain(form.keyed.iter().map(|&(label, _)| label));
        let mut selected = (rows.above..).zip(&rows.shown).filter(|(_, row)| row.is_selected);
        Dialog {
            text: masked(&format!("{}\n{descriptions}", words.trim_end())).into_owned(),
            options: labels.map(|label| masked(label).into_owned()).collect(),
            needs,
            form,
            identity: xxh3_64(squeezed(words).as_bytes()),
            selected: selected.next().filter(|_| selected.next().is_none()).map(|(at, _)| at),
            typed: typed.map(|typed| masked(&typed).into_owned()),
        }
    }

    pub(super) fn unknown(words: &str, needs: Option<WaitingFor>) -> Dialog {
        Dialog::new(&Form::USUAL, needs, words, Rows::default(), None)
    }

    /// Whether both ask the same, whatever is selected, typed, scrolled out of sight or counting down.
    pub fn is_same(&self, other: &Dialog) -> bool {
        let agree = |(a, b): (&String, &String)| a == HIDDEN || b == HIDDEN || squeezed(a) == squeezed(b);
        self.identity == other.identity && self.options.iter().zip(&other.options).all(agree)
    }

    /// Whether this page came up because an approval was denied. It takes a `Deny` of its own.
    pub fn ends_denial(&self) -> bool {
        self.form.ends_denial
    }

    /// The next step toward `choice`. An error says why there is none, and lists the options.
    pub fn next_move(&self, choice: Choice) -> Result<Move, String> {
        let step = match choice {
            Choice::Approve => self.approve(),
            Choice::Deny => self.deny(),
            Choice::Row(number) if (1..=self.options.len()).contains(&number) => self.pick(number - 1),
            Choice::Row(number) => Err(format!("the dialog shows no option {number}")),
            Choice::Text(text) => self.answer(text.trim()),
        };
        step.map_err(|why| {
            let options = (1..).zip(&self.options).map(|(number, label)| format!("\n  {number}. {label}"));
            let options: String = options.collect();
            if options.is_empty() { why } else { format!("{why}; its options are:{options}") }
        })
    }

    fn approve(&self) -> Result<Move, String> {
        if self.needs != Some(WaitingFor::Approval) {
            return Err("the dialog is not an approval".to_owned());
        }
        let is_yes = |label: &String| self.form.approve.is_some_and(|yes| regex(yes).is_match(label));
        match self.options.iter().position(is_yes) {
            Some(row) => self.pick(row),
            None if self.options.first().is_some_and(|label| label == HIDDEN) => self.pick(0),
            None => Err("the dialog has no plain yes for this once".to_owned()),
        }
    }

    fn deny(&self) -> Result<Move, String> {
        if self.needs == Some(WaitingFor::Setup) {
            return Err(
                "a set-up dialog has to be answered, since dismissing it can end the agent".to_owned()
            );
        }
        let Some(no) = self.form.refuse else { return Ok(self.leave_field().unwrap_or(self.form.deny)) };
        let row = self.options.iter().position(|label| regex(no).is_match(label));
        self.pick(row.ok_or("the dialog has no plain no")?)
    }

    fn answer(&self, text: &str) -> Result<Move, String> {
        if text.is_empty() {
            return Err("the answer is empty".to_owned());
        }
        let wanted = squeezed(text).to_lowercase();
        let labels: Vec<String> =
            self.options.iter().map(|label| split_tick(label).1.to_lowercase()).collect();
        if let Some(row) = labels.iter().position(|label| squeezed(label) == wanted) {
            return self.pick(row);
        }
        // "No" is an answer of its own, and not the start of "None of the above".
        let starts =
            |&row: &usize| self.own_answer_at(row).is_none() && squeezed(&labels[row]).starts_with(&wanted);
        match (0..labels.len()).filter(starts).collect::<Vec<_>>()[..] {
            [] if self.options.last().is_some_and(|label| label == HIDDEN) => self.pick(labels.len() - 1),
            [] => self.write(text),
            [row] => self.pick(row),
            _ => Err(format!("several of the dialog's options start with {text:?}")),
        }
    }

    fn pick(&self, row: usize) -> Result<Move, String> {
        let first_keyed = self.options.len() - self.form.keyed.len();
        if self.own_answer_at(row).is_some_and(|own| !matches!(own.opens, Opens::Toggle(_))) {
            return Err(format!("option {} is a text field", row + 1));
        }
        match (self.leave_field(), row.checked_sub(first_keyed)) {
            (Some(leave), _) => Ok(leave),
            (None, Some(keyed)) => Ok(Move::Finish(self.form.keyed[keyed].1)),
            (None, None) => self.at_row(row, Move::Finish(self.form.confirm)),
        }
    }

    fn write(&self, text: &str) -> Result<Move, String> {
        let no_field = || format!("the dialog has no option {text:?}, and takes no other text");
        let Some(own) = &self.form.own_answer else {
            return self.fill(self.typed.as_deref().ok_or_else(no_field)?, text);
        };
        // Among tick boxes the row has one too, and is left alone.
        let row = self.options.iter().rposition(|label| label == own.label).ok_or_else(no_field)?;
        match (&self.typed, &own.opens) {
            (Some(typed), _) if self.selected == Some(row) => self.fill(typed, text),
            (Some(_), _) => Err("a note on another option is open in the dialog".to_owned()),
            (None, Opens::Toggle(key)) => self.at_row(row, Move::Toward(key)),
            (None, Opens::OnConfirm { .. }) => self.at_row(row, Move::Toward(self.form.confirm)),
            (None, Opens::InPlace) if self.selected != Some(row) => self.at_row(row, Move::Type),
            (None, Opens::InPlace) => Err("the dialog's text field cannot be read".to_owned()),
        }
    }

    fn fill(&self, typed: &str, text: &str) -> Result<Move, String> {
        match typed {
            "" => Ok(Move::Type),
            _ if shows(typed, text) => Ok(Move::Finish(self.form.confirm)),
            _ => Err("another answer is half typed in the dialog".to_owned()),
        }
    }

    /// `then` if `row` is selected, and otherwise a step toward it.
    fn at_row(&self, row: usize, then: Move) -> Result<Move, String> {
        let selected = self.selected.ok_or("the screen does not show which option is selected")?;
        let (back, forth) = self.form.layout.arrows();
        Ok(match row.cmp(&selected) {
            Ordering::Less => Move::Toward(back),
            Ordering::Greater => Move::Toward(forth),
            Ordering::Equal => then,
        })
    }

    fn own_answer_at(&self, row: usize) -> Option<&OwnAnswer> {
        self.form.own_answer.as_ref().filter(|own| split_tick(&self.options[row]).1 == own.label)
    }

    /// The step out of an open field that would take the keys meant for the rows.
    fn leave_field(&self) -> Option<Move> {
        match self.typed.as_ref().and(self.form.own_answer.as_ref())?.opens {
            Opens::InPlace => None,
            Opens::OnConfirm { close } | Opens::Toggle(close) => Some(Move::Toward(close)),
        }
    }
}

/// Text wraps anywhere, so white space is no part of a comparison.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Whether a field that reads `typed` holds `text`, which may be scrolled or folded into a chip if long.
fn shows(typed: &str, text: &str) -> bool {
    let is_long = text.len() > 100 || text.contains('\n');
    let is_chip = regex(r"(?i)^\[paste[^\]]*\]$").is_match(typed);
    let (typed, text) = (squeezed(typed), squeezed(&masked(text)));
    typed == text || typed.len() >= 20 && text.ends_with(&typed) || is_long && is_chip
}
