//! Allows on each generated item the lints that it may trip, and no others.
//!
//! Code is written from the definition as it stands, so a repeated rule or a long template shows in
//! it. Which lints that can trip is judged from the words in the item.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

/// Fewer tokens than this are never printed on the 100 lines that clippy accepts.
const LONG: usize = 200;

/// The attribute for a static, or for a method whose signature a trait sets.
pub fn allow(code: &TokenStream) -> TokenStream {
    attribute(&Words::of(code).lints())
}

/// The attribute for a function that gives an `Option` or a `Result`, and may take `self` or `result`.
pub fn allow_in_function(parameters: &TokenStream, body: &TokenStream) -> TokenStream {
    let (given, words) = (Words::of(parameters), Words::of(body));
    let mut lints = words.lints();
    let mut add = |applies: bool, lint| lints.extend(applies.then_some(lint));
    add(
        given.has("Ended") && !words.has("Ended"),
        quote!(clippy::type_complexity),
    );
    add(
        given.has_non_ascii && !words.has_non_ascii,
        quote!(non_snake_case),
    );
    add(!words.can_fail, quote!(clippy::unnecessary_wraps));
    add(
        given.has("self") && !words.has("self"),
        quote!(clippy::unused_self),
    );
    let shadows_result = given.has("result") && words.reads("result") <= words.bindings("result");
    add(shadows_result, quote!(unused_variables));
    add(
        shadows_result || (given.has("result") && words.borrows_result),
        quote!(clippy::needless_pass_by_value),
    );
    attribute(&lints)
}

fn attribute(lints: &[TokenStream]) -> TokenStream {
    if lints.is_empty() {
        return TokenStream::new();
    }
    quote!(#[allow(#(#lints,)* reason = "the code follows the definition")])
}

#[derive(Default)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "the findings are independent"
)]
struct Words {
    /// How often each identifier occurs.
    counts: HashMap<String, usize>,
    /// How often `let` binds each.
    locals: HashMap<String, usize>,
    tokens: usize,
    /// Whether it has a `?` outside all braces, where it cannot belong to a closure's block.
    can_fail: bool,
    /// Whether it has `Ok(..?)` or `Some(..?)`.
    rewraps: bool,
    /// Whether an expression stands in parentheses of its own.
    has_parentheses: bool,
    borrows_result: bool,
    has_long_or_fractional_number: bool,
    has_non_ascii: bool,
}

impl Words {
    fn of(code: &TokenStream) -> Self {
        let mut words = Self::default();
        words.read(code.clone(), true);
        words
    }

    /// Gives whether the code ends in `?`.
    fn read(&mut self, code: TokenStream, is_outermost: bool) -> bool {
        let mut previous = String::new();
        for token in code {
            self.tokens += 1;
            if let TokenTree::Group(group) = &token {
                let is_block = group.delimiter() == Delimiter::Brace;
                let is_call = previous != "if" && previous.ends_with(char::is_alphanumeric);
                self.has_parentheses |= !is_call && is_one_expression(group);
                let ends_in_question = self.read(group.stream(), is_outermost && !is_block);
                self.rewraps |= ends_in_question && matches!(previous.as_str(), "Ok" | "Some");
                previous.clear();
                continue;
            }
            let text = token.to_string();
            self.borrows_result |=
                matches!((&*previous, &*text), ("&", "result") | ("result", "."));
            self.has_non_ascii |= !text.is_ascii();
            match token {
                TokenTree::Ident(_) => {
                    if previous == "let" && text == "mut" {
                        continue;
                    }
                    if previous == "let" {
                        *self.locals.entry(text.clone()).or_default() += 1;
                    }
                    *self.counts.entry(text.clone()).or_default() += 1;
                }
                TokenTree::Literal(_) => {
                    let is_number = text.starts_with(|it: char| it.is_ascii_digit() || it == '-');
                    self.has_long_or_fractional_number |=
                        is_number && text.len() > if text.contains('.') { 3 } else { 5 };
                }
                _ => self.can_fail |= is_outermost && text == "?",
            }
            previous = text;
        }
        previous == "?"
    }

    fn has(&self, word: &str) -> bool {
        self.counts.contains_key(word)
    }

    fn bindings(&self, name: &str) -> usize {
        self.locals.get(name).copied().unwrap_or(0)
    }

    fn reads(&self, name: &str) -> usize {
        self.counts
            .get(name)
            .map_or(0, |count| count - self.bindings(name))
    }

    fn lints(&self) -> Vec<TokenStream> {
        let has_unread_local = (self.locals.iter()).any(|(name, &count)| self.reads(name) < count);
        let (has_jsonata, has_if) = (self.has("jsonata"), self.has("if"));
        let mut lints = Vec::new();
        let mut add = |applies: bool, lint| lints.extend(applies.then_some(lint));
        add(has_jsonata || has_unread_local, quote!(unused_variables));
        add(
            self.has_parentheses,
            quote!(unused_parens, clippy::needless_borrow),
        );
        add(
            has_jsonata,
            quote!(
                unused_braces,
                clippy::cloned_ref_to_slice_refs,
                clippy::items_after_statements
            ),
        );
        add(
            has_jsonata || has_if || self.has("match"),
            quote!(clippy::complexity, clippy::style),
        );
        add(
            has_if,
            quote!(
                clippy::eq_op,
                clippy::if_not_else,
                clippy::ifs_same_cond,
                clippy::nonminimal_bool,
                clippy::overly_complex_bool_expr,
                clippy::same_functions_in_if_condition
            ),
        );
        add(
            self.has("match"),
            quote!(
                clippy::match_same_arms,
                clippy::single_match_else,
                clippy::unnested_or_patterns
            ),
        );
        add(self.rewraps, quote!(clippy::needless_question_mark));
        add(self.locals.len() > 1, quote!(clippy::similar_names));
        add(
            self.has("from_secs"),
            quote!(clippy::duration_suboptimal_units),
        );
        add(self.has("data_on"), quote!(clippy::only_used_in_recursion));
        add(self.has("Ended"), quote!(clippy::type_complexity));
        add(
            ["foo", "baz", "quux"].iter().any(|it| self.has(it)),
            quote!(clippy::disallowed_names),
        );
        add(
            self.has_long_or_fractional_number,
            quote!(clippy::approx_constant, clippy::unreadable_literal),
        );
        add(
            self.has_non_ascii,
            quote!(non_snake_case, clippy::unicode_not_nfc),
        );
        add(self.tokens > LONG, quote!(clippy::too_many_lines));
        lints
    }
}

fn is_one_expression(group: &Group) -> bool {
    let is_comma = |token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ',');
    group.delimiter() == Delimiter::Parenthesis
        && !group.stream().is_empty()
        && !group.stream().into_iter().any(is_comma)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_code_gets_no_attribute() {
        let body = quote!(cx.place(data, &[], result, "$")?; Ok(rt::Next::END));
        assert!(allow_in_function(&quote!(cx, data, result), &body).is_empty());
    }

    #[test]
    fn a_function_that_cannot_fail_may_still_give_a_result() {
        let attribute = allow_in_function(&quote!(), &quote!(Ok(rt::Next::END)));
        assert_eq!(
            attribute.to_string(),
            quote!(#[allow(clippy::unnecessary_wraps, reason = "the code follows the definition")])
                .to_string()
        );
    }
}
