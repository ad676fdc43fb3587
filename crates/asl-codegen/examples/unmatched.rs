//! Checks "can never match" against recorded runs.
//!
//! Usage: `unmatched CASES_DIR...`
//!
//! Where a case's definition has such a path, each of its runs must either stay out of the state
//! that reads it or end up with one of the errors that a failed read raises.

use std::error::Error;
use std::fs;
use std::process::ExitCode;

use asl_codegen::__private::{Code, Diagnostic, Format, Machine, Options, ScopeId, Source, check};
use asl_codegen::Dialect;
use serde_json::Value;

const READ_ERRORS: [&str; 5] = [
    "States.IntrinsicFailure",
    "States.ParameterPathFailure",
    "States.QueryEvaluationError",
    "States.ReferencePathConflict",
    "States.Runtime",
];

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (mut cases, mut findings, mut refuted) = (0, 0, 0);
    for folder in std::env::args_os().skip(1) {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.extension().is_none_or(|it| it != "json") {
                continue;
            }
            cases += 1;
            let case: Value = serde_json::from_slice(&fs::read(&path)?)?;
            let text = format!("{:#}", case["definition"]);
            let source = Source::new(path.to_string_lossy(), text, Format::Json);
            let options = Options {
                dialect: if case["dialect"] == "spec" {
                    Dialect::Spec
                } else {
                    Dialect::Aws
                },
                ignore_placeholders: true,
                ..Options::default()
            };
            let checked = check(&source, &options);
            let runs = case["runs"].as_array().ok_or("a case has no `runs`")?;
            for finding in checked
                .diagnostics
                .iter()
                .filter(|it| it.code == Code::UnmatchedPath)
            {
                findings += 1;
                let state = checked
                    .machine
                    .as_ref()
                    .and_then(|it| top_state(it, finding));
                if runs.iter().any(|run| may_have_read(run, state)) {
                    refuted += 1;
                    println!("REFUTED\n{}", finding.render(&source, false));
                }
            }
        }
    }
    if cases == 0 {
        return Err("usage: unmatched CASES_DIR...".into());
    }
    println!("{cases} cases, {findings} paths that can never match, {refuted} refuted");
    Ok(ExitCode::from(u8::from(refuted > 0)))
}

/// The top-level state that is, or holds, the one with the finding.
fn top_state<'m>(machine: &'m Machine, finding: &Diagnostic) -> Option<&'m str> {
    let states = machine[ScopeId::TOP].states.iter().map(|&id| &machine[id]);
    let earlier = states.filter(|state| state.span.start <= finding.span.start);
    Some(&earlier.max_by_key(|state| state.span)?.name)
}

fn may_have_read(run: &Value, state: Option<&str>) -> bool {
    let avoids = (run["states"].as_array().zip(state))
        .is_some_and(|(entered, state)| !entered.iter().any(|it| it == state));
    let outcome = format!("{} {}", run["expect"], run["history"]);
    !avoids && !READ_ERRORS.iter().any(|error| outcome.contains(error))
}
