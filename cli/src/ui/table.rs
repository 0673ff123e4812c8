//! Plain columns, the last of which is cut to fit the terminal.

use anstyle::Style;
use anyhow::Result;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{BOLD, PLAIN, Ui, harmless};

const GAP: &str = "  ";
/// In a very narrow terminal the last column wraps rather than vanishes.
const NARROWEST: usize = 16;

pub struct Cell {
    text: String,
    style: Style,
    is_number: bool,
}

impl Cell {
    pub fn new(style: Style, text: impl ToString) -> Cell {
        Cell { text: harmless(&text.to_string()).replace(['\n', '\t'], " "), style, is_number: false }
    }

    pub fn plain(text: impl ToString) -> Cell {
        Cell::new(PLAIN, text)
    }

    pub fn number(style: Style, number: u64) -> Cell {
        Cell::right(style, super::words::grouped(number))
    }

    pub fn right(style: Style, text: String) -> Cell {
        Cell { text, style, is_number: true }
    }
}

pub struct Table<const N: usize> {
    pub headings: [&'static str; N],
    pub rows: Vec<[Cell; N]>,
}

impl<const N: usize> Table<N> {
    pub fn print(self, ui: &mut Ui) -> Result<()> {
        print_columns(
            ui,
            self.headings.map(str::to_owned).into(),
            self.rows.into_iter().map(Vec::from).collect(),
        )
    }
}

/// For a table whose columns are not known beforehand.
pub fn print_columns(ui: &mut Ui, headings: Vec<String>, rows: Vec<Vec<Cell>>) -> Result<()> {
    let last = headings.len() - 1;
    let is_number = |column: usize| rows.first().is_some_and(|row| row[column].is_number);
    let heading = |(column, text)| Cell { is_number: is_number(column), ..Cell::new(BOLD, text) };
    let headings: Vec<Cell> = headings.into_iter().enumerate().map(heading).collect();
    let rows = || [&headings].into_iter().chain(&rows);
    let widths: Vec<usize> =
        (0..=last).map(|column| rows().map(|row| row[column].text.width()).max().unwrap_or(0)).collect();
    let taken: usize = widths[..last].iter().map(|width| width + GAP.len()).sum();
    let room = ui.width.map_or(usize::MAX, |width| width.saturating_sub(taken).max(NARROWEST));
    for row in rows() {
        let mut owed = String::new();
        for (column, cell) in row.iter().enumerate() {
            let padding = " ".repeat(widths[column] - cell.text.width());
            let (before, after) = if cell.is_number { (&*padding, "") } else { ("", &*padding) };
            owed += before;
            if !cell.text.is_empty() {
                ui.part(PLAIN, &std::mem::take(&mut owed))?;
                ui.part(cell.style, &cut(&cell.text, if column == last { room } else { usize::MAX }))?;
            }
            owed += after;
            owed += GAP;
        }
        ui.line(PLAIN, "")?;
    }
    Ok(())
}

fn cut(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used <= room
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_is_cut_by_its_width_on_screen() {
        assert_eq!(super::cut("日本語の題", 6), "日本…");
        assert_eq!(super::cut("日本語", 6), "日本語");
    }
}
