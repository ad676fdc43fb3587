//! Definitions in, diagnostics and machines out.

#![allow(
    clippy::needless_raw_string_hashes,
    reason = "`expect!` writes its own strings"
)]

#[cfg(feature = "aws")]
mod aws_setting;
mod deployments;
mod deploys;
mod expressions;
mod files;
mod fingerprints;
mod flow;
#[cfg(feature = "aws")]
mod integration_errors;
mod integrations;
mod limits;
mod mutations;
mod paths;
mod placeholders;
mod rendering;
mod states;
mod targets;
mod untyped;

use std::fmt::Write;

use asl_codegen::__private::{Checked, Format, Machine, Options, Source};
use asl_codegen::Dialect;
use expect_test::Expect;

/// Checks a definition, in JSON if it starts with a brace and else in YAML.
#[track_caller]
#[expect(
    clippy::needless_pass_by_value,
    reason = "callers write `expect!` in place"
)]
fn check_with(text: &str, options: &Options, expected: Expect) {
    expected.assert_eq(&summary(&source(text), options));
}

#[track_caller]
fn check(text: &str, expected: Expect) {
    check_with(text, &Options::default(), expected);
}

/// Checks a machine for each of `states`, which are the fields of its only state.
#[track_caller]
#[expect(
    clippy::needless_pass_by_value,
    reason = "callers write `expect!` in place"
)]
fn check_states(states: &[&str], expected: Expect) {
    let summaries = states
        .iter()
        .map(|fields| summary(&source(&one_state(fields)), &Options::default()));
    expected.assert_eq(&summaries.collect::<String>());
}

fn one_state(fields: &str) -> String {
    format!(r#"{{"StartAt": "A", "States": {{"A": {{{fields}}}}}}}"#)
}

fn source(text: &str) -> Source {
    let format = if text.starts_with('{') {
        Format::Json
    } else {
        Format::Yaml
    };
    Source::new("test", text, format)
}

fn run(text: &str, options: &Options) -> Checked {
    asl_codegen::__private::check(&source(text), options)
}

/// The machine of a definition that has no errors.
#[track_caller]
fn machine(text: &str, options: &Options) -> Machine {
    let checked = run(text, options);
    assert!(!checked.has_errors(), "{:#?}", checked.diagnostics);
    checked.machine.unwrap()
}

/// A line for each diagnostic, with the text that it points at; or `ok`.
fn summary(source: &Source, options: &Options) -> String {
    let diagnostics = asl_codegen::__private::check(source, options).diagnostics;
    let mut summary = String::new();
    for it in &diagnostics {
        let marked = &source.text()[it.span.start..it.span.end];
        let marked: String = marked
            .lines()
            .next()
            .unwrap_or_default()
            .chars()
            .filter(|it| !it.is_control())
            .take(24)
            .collect();
        let prefix = if it.is_error() { "" } else { "warning " };
        write!(
            summary,
            "{prefix}{} «{marked}» {}",
            it.code.name(),
            it.message
        )
        .unwrap();
        for note in [&it.label, &it.help].into_iter().flatten() {
            write!(summary, " | {note}").unwrap();
        }
        summary.push('\n');
    }
    if summary.is_empty() {
        "ok\n".to_owned()
    } else {
        summary
    }
}

fn aws() -> Options {
    Options {
        dialect: Dialect::Aws,
        ..Options::default()
    }
}

fn substituting(pairs: &[(&str, &str)]) -> Options {
    let substitutions = pairs
        .iter()
        .map(|&(key, value)| (key.into(), value.into()))
        .collect();
    Options {
        substitutions,
        ..Options::default()
    }
}
