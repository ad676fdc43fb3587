//! Checks that have a lint level: what the runtime is to look for, and what to say if it finds that.

use std::collections::HashSet;
use std::iter::repeat;

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

use super::forms::{self, Forms};
use super::location::Locator;
use crate::diagnostic::{Code, Level};
use crate::flow::{Feed, Origin, Question, Subject, Target, Test, Tested};
use crate::interface::Interface;
use crate::ir::{Machine, Span};
use crate::options::Options;
use crate::source::Source;

/// How many checks run in one constant, and how many of their mistakes are shown. The runtime's
/// `Findings` has that many slots.
const GROUP_SIZE: usize = 48;
const SLOTS: usize = 8;

const TEST_FIRST: &str = "test it first, with `IsNull` and `IsPresent` or with `!= null`";

pub struct Writer<'a> {
    pub machine: &'a Machine,
    pub options: &'a Options,
    pub interface: &'a Interface,
    pub forms: &'a Forms<'a>,
    pub locator: &'a Locator<'a>,
}

/// A lint of a check, with its message and any help. `None` if it does not apply here.
type Lint = Option<(Code, String, Option<String>)>;

/// A check with those of its lints that have one level.
struct Entry {
    span: Span,
    /// Code of type `Lint`.
    code: TokenStream,
    messages: Vec<String>,
}

/// Where to point, which may be beside the value that the question is about.
pub fn span_of(
    Question {
        span,
        text,
        subject,
        ..
    }: &Question<'_>,
    source: &Source,
) -> Span {
    match subject {
        Subject::Member {
            is_in_template: true,
            ..
        } => source.key_before(*span, text),
        Subject::Comparison {
            string,
            is_pattern: true,
            ..
        } => source.pattern_after(*span, string),
        _ => *span,
    }
}

impl Writer<'_> {
    pub fn emit(&self, questions: &[Question<'_>]) -> TokenStream {
        let mut asked = HashSet::new();
        let checks = questions
            .iter()
            .map(|question| (question, self.check(question)));
        let checks: Vec<_> = checks
            .filter(|(question, (check, _))| asked.insert((question.span, check.to_string())))
            .collect();
        let mut groups = TokenStream::new();
        for level in [Level::Deny, Level::Warn] {
            let entries = checks
                .iter()
                .filter_map(|(question, (check, lints))| self.entry(question, check, lints, level));
            let entries: Vec<_> = entries.collect();
            // rustc points at one token for a whole group.
            let has_tokens = !self.interface.token_spans.is_empty();
            for run in entries.chunk_by(|left, right| !has_tokens || left.span == right.span) {
                groups.extend(run.chunks(GROUP_SIZE).map(|group| self.group(group, level)));
            }
        }
        groups
    }

    fn entry(
        &self,
        question: &Question<'_>,
        check: &TokenStream,
        lints: &[Lint],
        level: Level,
    ) -> Option<Entry> {
        let wanted = lints
            .iter()
            .map(|lint| lint.as_ref().filter(|it| self.level(it.0) == level));
        let mut chosen = wanted.clone().flatten().peekable();
        chosen.peek()?;
        let (state, snippet) = (
            &self.machine[question.state].name,
            self.locator.at(question.span).snippet,
        );
        let messages = chosen.map(|(code, message, help)| {
            let help = help
                .as_ref()
                .map(|it| format!("\n= help: {it}"))
                .unwrap_or_default();
            format!("[{}] in `{state}`, {message}{snippet}{help}", code.name())
        });
        let (wanted, assumptions) = (
            wanted.map(|it| it.is_some()),
            self.forms.assumptions(&question.assumptions),
        );
        Some(Entry {
            span: question.span,
            code: quote!(Lint(#check, &[#(#wanted),*], #assumptions)),
            messages: messages.collect(),
        })
    }

    fn group(&self, entries: &[Entry], level: Level) -> TokenStream {
        let span = self.locator.at(entries[0].span).span;
        let checks = entries.iter().map(|entry| &entry.code);
        let messages: Vec<_> = entries.iter().flat_map(|entry| &entry.messages).collect();
        let slots = (0..entries.len().min(SLOTS)).map(Literal::usize_unsuffixed);
        let shown = if level == Level::Deny {
            let span = proc_macro2::Span::call_site().located_at(span);
            quote_spanned! {span=>
                const MESSAGES: &[&str] = &[#(#messages),*];
                #(const _: () = FOUND.deny(#slots, MESSAGES);)*
            }
        } else {
            let numbers = (1..=messages.len()).map(Literal::usize_unsuffixed);
            let names = (1..=messages.len()).map(|number| format_ident!("Warning{number}"));
            quote_spanned!(span=> warnings!([#(#slots)*] #(#numbers #names #messages)*);)
        };
        quote! {
            const _: () = {
                const FOUND: Findings = run(&[#(#checks),*]);
                #shown
            };
        }
    }

    /// `deny(warnings)` does not apply, as modules that say so were built before these lints existed.
    fn level(&self, code: Code) -> Level {
        let chosen = self.options.levels.iter().rfind(|(it, _)| *it == code);
        // The other two can be found in a workflow that works.
        let is_certain = !matches!(code, Code::UncheckedType | Code::UntestedOption);
        let default = if self.interface.typed && is_certain {
            Level::Deny
        } else {
            Level::Warn
        };
        match chosen.map_or(default, |&(_, level)| level) {
            Level::Warn if self.options.warnings == Some(Level::Allow) => Level::Allow,
            level => level,
        }
    }

    /// Code of type `Check`, and its lints in the order that the runtime gives them.
    fn check(&self, Question { text, subject, .. }: &Question<'_>) -> (TokenStream, Vec<Lint>) {
        let value = if text.is_empty() {
            "the data".to_owned()
        } else {
            format!("`{text}`")
        };
        match subject {
            Subject::Comparison {
                places,
                string,
                is_pattern,
            } => {
                let places = places.iter().map(|it| self.forms.read(it, repeat(false)));
                let pieces = string.split(|it| *is_pattern && it == '*');
                let verb = if *is_pattern { "matches" } else { "equals" };
                let message = format!(
                    "{value} never {verb} {string:?}: no variant of its enum is written so"
                );
                (
                    quote!(Check::Comparison(&[#(#places),*], &[#(#pieces),*])),
                    vec![lint(Code::ImpossibleValue, message), unchecked(&value)],
                )
            }
            Subject::ErrorName { methods, are_all } => {
                let enums = methods.iter().map(|&it| self.forms.errors(it));
                let owner = match methods[..] {
                    [only] => self.method(only),
                    _ => "its handlers".to_owned(),
                };
                let check = quote!(Check::ErrorName { name: #text, enums: &[#(#enums),*], are_all: #are_all });
                let message = format!("{value} is not among the errors of {owner}");
                (check, vec![lint(Code::UnknownError, message)])
            }
            Subject::Path {
                place,
                needed,
                tested,
            } => {
                let read = self.forms.read(place, needed.iter().copied());
                let tests = tests(tested.as_ref(), place.origin);
                // The first step is into the declared type, which need not have the derive.
                let mut later_steps = place.steps.iter().zip(needed).skip(1);
                let goes_into_field = later_steps.any(|(step, &it)| it && step.name().is_some());
                let message =
                    format!("{value} fails when an optional field on its way has no value");
                (
                    quote!(Check::Path(#read, #tests)),
                    vec![
                        unchecked(&value).filter(|_| goes_into_field),
                        tested.as_ref().and(untested(message, "")),
                    ],
                )
            }
            Subject::Required {
                place,
                user,
                tested,
            } => {
                let read = self.forms.read(place, repeat(false));
                let tests = tests(Some(tested), place.origin);
                let check = quote!(Check::Required(#read, #tests));
                let message = format!("{user} needs a value, but {value} is an `Option`");
                (check, vec![untested(message, "")])
            }
            Subject::Object(target) => {
                let wanted = self.target(target);
                (quote!(Check::Object(#wanted)), vec![unchecked(&value)])
            }
            Subject::Member {
                holder,
                members,
                is_in_template,
            } => {
                let (receiver, holder) = (self.receiver(holder), self.target(holder));
                let message = format!("{receiver} has no field {value}, so its value is dropped");
                let check = quote!(Check::Member { holder: #holder, name: #text, members: &[#(#members),*], is_in_template: #is_in_template });
                (check, vec![lint(Code::IgnoredMember, message)])
            }
            Subject::Feed(feed) => self.feed(feed, &value),
        }
    }

    fn feed(&self, feed: &Feed<'_>, value: &str) -> (TokenStream, Vec<Lint>) {
        let given = self.forms.read(&feed.place, repeat(feed.may_be_omitted));
        let (wanted, receiver) = (self.target(&feed.target), self.receiver(&feed.target));
        let (replaced, tests) = (
            &feed.replaced,
            tests(feed.tested.as_ref(), feed.place.origin),
        );
        let check = quote!(Check::Feed { given: #given, wanted: #wanted, replaced: &[#(#replaced),*], tested: #tests });
        let optional = format!("an `Option` in {value} feeds a field that {receiver} requires");
        let optional = untested(optional, "make that field an `Option` too, or ");
        let ignored = format!(
            "{receiver} drops a field of {value}, and has an optional one of nearly that name"
        );
        (
            check,
            vec![
                feed.tested.as_ref().and(optional),
                lint(Code::IgnoredMember, ignored),
                unchecked(value),
            ],
        )
    }

    fn target(&self, target: &Target<'_>) -> TokenStream {
        forms::read(
            &self.forms.wanted(target.method),
            &target.steps,
            repeat(false),
        )
    }

    fn receiver(&self, target: &Target<'_>) -> String {
        let input_of = |index| format!("the input of {}", self.method(index));
        target
            .method
            .map_or_else(|| "the `Output`".to_owned(), input_of)
    }

    fn method(&self, index: usize) -> String {
        format!("`{}`", self.forms.methods.methods[index].name.unraw())
    }
}

#[expect(
    clippy::unnecessary_wraps,
    reason = "it makes the `Lint` that callers list"
)]
fn lint(code: Code, message: String) -> Lint {
    Some((code, message, None))
}

fn unchecked(value: &str) -> Lint {
    let message = format!("{value} is not checked, as a type here does not derive `Shape`");
    lint(Code::UncheckedType, message)
}

/// `other_fix` opens the help, before the advice to test the field.
fn untested(message: String, other_fix: &str) -> Lint {
    let help = Some(format!("{other_fix}{TEST_FIRST}"));
    lint(Code::UntestedOption, message).map(|(code, message, _)| (code, message, help))
}

/// Code of type `Tested`.
fn tests(tested: Option<&Tested<'_>>, origin: Origin) -> TokenStream {
    let Some(tested) = tested.filter(|it| it.names(origin, Test::Present).next().is_some()) else {
        return quote!(Tested::NOTHING);
    };
    let [present, not_null] = [Test::Present, Test::NotNull].map(|it| tested.names(origin, it));
    quote!(Tested { present: &[#(#present),*], not_null: &[#(#not_null),*] })
}
