//! Lines of text. No font is at hand, so widths are estimated, a little generously.

use crate::layout::{Point, Size};
use crate::style::{CAPTION, TEXT};

pub struct Font {
    class: &'static str,
    size: i32,
    colour: &'static str,
}

pub const TITLE: Font = Font {
    class: "title",
    size: 13,
    colour: TEXT,
};
pub const SMALL: Font = Font {
    class: "caption",
    size: 11,
    colour: CAPTION,
};

impl Font {
    pub fn measure(&self, lines: &[String]) -> Size {
        let widths = lines
            .iter()
            .map(|line| line.chars().map(percent_of_em).sum::<i32>());
        Size::new(
            widths.max().unwrap_or(0) * self.size / 100,
            lines.iter().map(|_| self.line_height()).sum(),
        )
    }

    /// Adds `lines` to `svg`, centred below `top`.
    pub fn draw(&self, svg: &mut String, lines: &[String], top: Point) {
        let (
            Self {
                class,
                size,
                colour,
            },
            x,
        ) = (self, top.x);
        let mut y = top.y + size;
        for line in lines {
            let line = line
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;");
            push_line!(
                svg,
                r#"<text class="{class}" x="{x}" y="{y}" font-size="{size}" fill="{colour}">{line}</text>"#
            );
            y += self.line_height();
        }
    }

    fn line_height(&self) -> i32 {
        self.size + 3
    }
}

fn percent_of_em(character: char) -> i32 {
    match character {
        ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '!' | '\'' | '|' | '·' => 29,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '{' | '}' | '-' | '/' | '"' => 36,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' => 92,
        'A'..='Z' | '&' => 72,
        _ if character.is_ascii() => 57,
        _ if textwrap::core::display_width(character.encode_utf8(&mut [0; 4])) > 1 => 115,
        _ => 68,
    }
}
