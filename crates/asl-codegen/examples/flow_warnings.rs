//! Checks that the flow analysis and the services' models give real workflows no false warning.
//!
//! Usage: `flow_warnings REAL_DIR [FILE]...`
//!
//! Each of its warnings, in either dialect and with or without the models, must be one that `flow_warnings.tsv` lists as a true
//! mistake, and each that is listed must still be found. The list is model-labelled.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use asl_codegen::__private::{Code, Options, Source, check, placeholders};
use asl_codegen::Dialect;

const CODES: [Code; 11] = [
    Code::UnmatchedPath,
    Code::UnmatchedOnRoute,
    Code::MismatchedType,
    Code::HiddenRule,
    Code::EndlessLoop,
    Code::UnknownIntegration,
    Code::UnknownParameter,
    Code::MissingParameter,
    Code::MismatchedParameter,
    Code::UnlistedValue,
    Code::ImpossibleError,
];

const SETTINGS: [(Dialect, bool); 3] = [
    (Dialect::Spec, false),
    (Dialect::Aws, false),
    (Dialect::Aws, true),
];

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let folder = arguments
        .next()
        .ok_or("usage: flow_warnings REAL_DIR [FILE]...")?;
    // A row is a file, a line, a code and why the warning is true.
    let rows = include_str!("flow_warnings.tsv").lines().skip(1);
    let listed: BTreeSet<_> = rows
        .filter_map(|row| Some(row.rsplit_once('\t')?.0.to_owned()))
        .collect();
    let mut paths: Vec<_> = arguments.map(PathBuf::from).collect();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|it| it != "md"));
    let (mut found, files) = (BTreeSet::new(), paths.len());
    for path in paths {
        let source = Source::read(
            &path,
            path.file_name().unwrap_or_default().to_string_lossy(),
        )?;
        for (dialect, checks_integrations) in SETTINGS {
            let keys = placeholders(source.text()).map(|(_, key)| (key.to_owned(), "1".to_owned()));
            let options = Options {
                dialect,
                substitutions: keys.collect(),
                checks_integrations,
                ..Options::default()
            };
            let diagnostics = check(&source, &options).diagnostics;
            for warning in diagnostics.iter().filter(|it| CODES.contains(&it.code)) {
                let (line, _) = source.line_column(warning.span.start);
                let row = format!("{}\t{line}\t{}", source.name(), warning.code.name());
                if found.insert(row.clone()) && !listed.contains(&row) {
                    println!("NOT LISTED {row}\n{}", warning.render(&source, false));
                }
            }
        }
    }
    for row in listed.difference(&found) {
        println!("NO LONGER FOUND {row}");
    }
    println!(
        "{files} workflows, {} warnings, {} listed as true",
        found.len(),
        listed.len()
    );
    Ok(ExitCode::from(u8::from(found != listed)))
}
