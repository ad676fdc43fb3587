//! Writing for terminals and pipes: users' text cannot send escape sequences, and a closed pipe is no
//! panic, as it is with `println!`.

use std::fmt::Write as _;
use std::io::{self, Write};

/// Writes to standard output, and says whether its reader is still there. One that has left, as `head`
/// does, is no failure.
pub fn print(bytes: impl AsRef<[u8]>) -> io::Result<bool> {
    let mut stdout = io::stdout().lock();
    match (stdout.write_all(bytes.as_ref())).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(io::Error::other(format!(
            "cannot write the output: {error}"
        ))),
    }
}

/// Writes a message to standard error. It may have several lines.
pub fn note(message: &str) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}", lines(message));
}

/// `text` on one line, with each character that a terminal would act on written as JSON escapes it.
/// Given compact JSON, which has such characters only in strings, it gives equal JSON.
pub fn line(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' => escaped.push_str("\\n"),
            '\r' => escaped.push_str("\\r"),
            '\t' => escaped.push_str("\\t"),
            _ if character.is_control() || reorders_text(character) => {
                let _ = write!(escaped, "\\u{:04x}", u32::from(character));
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

/// As [`line()`], but keeps the ends of lines.
pub fn lines(text: &str) -> String {
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Unicode's separators of lines and paragraphs, and its controls of the direction of text.
fn reorders_text(character: char) -> bool {
    matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
