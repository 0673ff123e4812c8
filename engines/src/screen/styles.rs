//! Parting a capture into its text and its styles.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Colour {
    Indexed(u16),
    Rgb(u16, u16, u16),
}

/// The attributes that carry meaning on some vendor's screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Style {
    pub foreground: Option<Colour>,
    pub background: Option<Colour>,
    pub bold: bool,
    pub faint: bool,
    pub italic: bool,
    pub inverse: bool,
    pub underlined: bool,
}

/// The text, and each style with the offset at which it starts. A style lasts across lines.
pub(super) fn split(captured: &str) -> (String, Vec<(usize, Style)>) {
    let (mut parser, mut page) = (Parser::<DefaultCharAccumulator>::new(), Page::default());
    captured.bytes().for_each(|byte| parser.advance(&mut page, byte));
    (page.text, page.styles)
}

#[derive(Default)]
struct Page {
    text: String,
    styles: Vec<(usize, Style)>,
}

impl Perform for Page {
    fn print(&mut self, character: char) {
        self.text.push(character);
    }

    fn execute(&mut self, byte: u8) {
        if matches!(byte, b'\n' | b'\t') {
            self.text.push(byte.into());
        }
    }

    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, action: u8) {
        if action != b'm' {
            return;
        }
        let mut style = self.styles.last().map(|&(_, style)| style).unwrap_or_default();
        let mut params = params.iter();
        while let Some(&[code, ref joined @ ..]) = params.next() {
            let mut extended = || match *joined {
                [] => colour(params.by_ref().flatten().copied()),
                // With colons, the name of a colour space may come first.
                [2, _, red, green, blue] => Some(Colour::Rgb(red, green, blue)),
                _ => colour(joined.iter().copied()),
            };
            match code {
                0 => style = Style::default(),
                1 => style.bold = true,
                2 => style.faint = true,
                3 => style.italic = true,
                7 => style.inverse = true,
                22 => (style.bold, style.faint) = (false, false),
                23 => style.italic = false,
                27 => style.inverse = false,
                4 | 24 => style.underlined = code == 4,
                30..=37 => style.foreground = Some(Colour::Indexed(code - 30)),
                90..=97 => style.foreground = Some(Colour::Indexed(code - 82)),
                38 => style.foreground = extended(),
                39 => style.foreground = None,
                40..=47 => style.background = Some(Colour::Indexed(code - 40)),
                100..=107 => style.background = Some(Colour::Indexed(code - 92)),
                48 => style.background = extended(),
                49 => style.background = None,
                // The numbers of an underline's colour must not be taken for attributes.
                58 => _ = extended(),
                _ => {}
            }
        }
        self.styles.push((self.text.len(), style));
    }
}

fn colour(mut numbers: impl Iterator<Item = u16>) -> Option<Colour> {
    match numbers.next()? {
        5 => Some(Colour::Indexed(numbers.next()?)),
        2 => Some(Colour::Rgb(numbers.next()?, numbers.next()?, numbers.next()?)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_and_character_sets_leave_only_their_text() {
        let captured = "\x1b]8;id=1;https://a.example\x1b\\größe\x1b]8;;\x1b\\ \x0eq\x0f\n";
        assert_eq!(split(captured).0, "größe q\n");
    }

    #[test]
    fn a_style_builds_on_that_of_the_line_before() {
        let faint = Style { faint: true, ..Style::default() };
        let both = Style { inverse: true, ..faint };
        assert_eq!(split("\x1b[2ma\nb\x1b[7mc\x1b[m").1, [(0, faint), (3, both), (4, Style::default())]);
    }

    #[test]
    fn the_numbers_of_a_colour_are_not_attributes() {
        let coloured = Style { foreground: Some(Colour::Rgb(1, 2, 7)), ..Style::default() };
        for codes in ["38;2;1;2;7", "38:2::1:2:7", "58;5;2;38:2:1:2:7"] {
            assert_eq!(split(&format!("\x1b[{codes}m")).1, [(0, coloured)], "{codes}");
        }
    }
}
