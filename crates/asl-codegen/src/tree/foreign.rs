//! Recognises the files that another tool must turn into a definition first.

use std::ops::Range;

use crate::diagnostic::{Code, Diagnostic};
use crate::ir::Span;
use crate::source::Source;

const JINJA: (&str, &str) = (
    "this is a Jinja template, which is not a definition until it is rendered",
    "render it and use the result, or write a `${Key}` placeholder for each value",
);
const TERRAFORM_TEMPLATE: (&str, &str) = (
    "this is a Terraform template, whose directives and functions only Terraform evaluates",
    "save what `templatefile` gives in `terraform console`, or keep to plain `${name}` placeholders",
);
const TERRAFORM: (&str, &str) = (
    "this is a Terraform configuration, not a state machine definition",
    "move the definition to a file with `${name}` placeholders, which both `templatefile` and this compiler read",
);

const STATEMENTS: [&str; 10] = [
    "block ", "extends ", "for ", "from ", "if ", "import ", "include ", "macro ", "raw ", "set ",
];

/// Says what `source` is, if the parser's `failures` come of its being such a file.
pub(super) fn recognise(source: &Source, failures: &[Span]) -> Option<Diagnostic> {
    failures.first()?;
    let text = source.text();
    let after = |marker: &'static str, is_sign: fn(&str) -> bool| {
        let mut found = text.match_indices(marker);
        let found = found.find(|(at, _)| is_sign(&text[at + marker.len()..]));
        found.map(|(at, _)| at..at + marker.len())
    };
    // These occur in ordinary strings too, so they count only where the parser stopped.
    let at_error = |marker: &'static str| {
        let mut starts = failures
            .iter()
            .flat_map(|it| it.start.saturating_sub(marker.len())..=it.start);
        let start = starts.find(|&at| text.get(at..).is_some_and(|it| it.starts_with(marker)))?;
        Some(start..start + marker.len())
    };
    let signs: [(Option<Range<usize>>, _); 6] = [
        (
            after("resource \"aws_sfn_state_machine\"", |_| true),
            TERRAFORM,
        ),
        (after("%{", is_statement), TERRAFORM_TEMPLATE),
        (at_error("${jsonencode("), TERRAFORM_TEMPLATE),
        (after("{%", is_statement), JINJA),
        (
            at_error("{{").filter(|it| closes(&text[it.end..], "}}")),
            JINJA,
        ),
        (at_error("{#"), JINJA),
    ];
    let is_configuration = std::path::Path::new(source.name())
        .extension()
        .is_some_and(|it| it == "tf");
    let (Range { start, end }, (message, help)) = (signs.into_iter())
        .find_map(|(sign, kind)| Some((sign?, kind)))
        .or(is_configuration.then_some((0..0, TERRAFORM)))?;
    let mut diagnostic = Diagnostic::new(Code::NotADefinition, Span { start, end }, message);
    diagnostic.help(help);
    Some(diagnostic)
}

fn is_statement(rest: &str) -> bool {
    let rest = rest.trim_start_matches(['-', '+', '~', ' ']);
    STATEMENTS.iter().any(|word| rest.starts_with(word))
}

/// Whether `rest` is an expression that ends on its line, rather than a doubled brace of JSON.
fn closes(rest: &str, end: &str) -> bool {
    !rest.starts_with('"') && rest.lines().next().is_some_and(|line| line.contains(end))
}
