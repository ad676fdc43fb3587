//! Doc comments in which the user's text stays text.

use proc_macro2::TokenStream;
use quote::quote;

/// A doc comment: `summary`, which is Markdown, and then the user's `comment`.
pub fn doc(summary: &str, comment: Option<&str>) -> TokenStream {
    let summary = format!(" {summary}");
    let comment = comment.map(plain).filter(|comment| !comment.is_empty());
    let comment = comment.map(|comment| format!(" {comment}"));
    // The summary's own code is between backticks.
    let mut texts = summary.split('`').step_by(2).chain(comment.as_deref());
    let allow = texts.any(looks_like_code).then(|| {
        quote!(#[allow(clippy::doc_markdown, rustdoc::bare_urls, reason = "the text comes from the definition")])
    });
    let comment = comment.map(|comment| quote!(#[doc = ""] #[doc = #comment]));
    quote!(#[doc = #summary] #comment #allow)
}

/// Whether a lint could take a word of `text` for a name or a URL.
fn looks_like_code(text: &str) -> bool {
    let mut words = text.split(|character: char| !character.is_alphanumeric());
    ["_", "::", "()", "://"].iter().any(|it| text.contains(it))
        || words.any(|word| word.chars().skip(1).any(char::is_uppercase))
}

/// Markdown for `text`, on one line, so that it can start no code block, list, link or tag.
pub fn plain(text: &str) -> String {
    // rustc refuses the characters that change the direction of text.
    let is_blank = |character: char| {
        character.is_whitespace()
            || character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let line = text
        .split(is_blank)
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    let marker = line.find(|character: char| !character.is_ascii_digit());
    let mut escaped = String::new();
    for (offset, character) in line.char_indices() {
        if "\\`*_[]<>&~|".contains(character)
            || (Some(offset) == marker && "#+-=.)".contains(character))
        {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_is_escaped() {
        assert_eq!(
            super::plain("    1. a\n```\n<b>\u{202e}[x]"),
            r"1\. a \`\`\` \<b\> \[x\]"
        );
    }
}
