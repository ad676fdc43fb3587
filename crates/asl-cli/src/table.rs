//! Columns of text, for people.

use std::time::SystemTime;

use asl_standalone::terminal;
use textwrap::core::display_width;

/// The most characters of a payload or a cause that a cell shows.
const EXCERPT: usize = 100;

#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn with_heading(heading: &[&str]) -> Self {
        let mut table = Self::default();
        table.add(heading);
        table
    }

    /// Whatever a cell holds, it stays plain text on one line.
    pub fn add(&mut self, cells: impl IntoIterator<Item: AsRef<str>>) {
        let cells = cells.into_iter().map(|it| terminal::line(it.as_ref()));
        self.rows.push(cells.collect());
    }

    pub fn render(&self) -> String {
        let mut widths = Vec::new();
        for row in &self.rows {
            widths.resize(widths.len().max(row.len()), 0);
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = display_width(cell).max(*width);
            }
        }
        let mut text = String::new();
        for row in &self.rows {
            let mut padding = 0;
            for (width, cell) in widths.iter().zip(row) {
                if !cell.is_empty() {
                    text.extend(std::iter::repeat_n(' ', std::mem::take(&mut padding)));
                }
                text += cell;
                padding += width - display_width(cell) + 2;
            }
            text.push('\n');
        }
        text
    }
}

pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// An error's name and its cause, either of which may be missing.
pub fn error(name: Option<&str>, cause: Option<&str>) -> String {
    let parts: Vec<_> = [name, cause].into_iter().flatten().collect();
    parts.join(": ")
}

/// In UTC, to the second.
pub fn time(time: SystemTime) -> String {
    jiff::Timestamp::try_from(time)
        .map_or_else(|_| "after 9999".to_owned(), |it| format!("{it:.0}"))
}

/// Enough of a fingerprint to tell it from the others.
pub fn fingerprint(whole: &str) -> &str {
    whole.get(..8).unwrap_or(whole)
}
