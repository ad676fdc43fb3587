//! Counts the definitions that need no handler for a service, once integrations are built in.

use std::error::Error;
use std::path::Path;

use asl_codegen::__private::{Kind, Model, Options, Source, Target, check, placeholders};

/// The lints that are errors in a built-in Task. A definition that has one is not counted, but is
/// still compiled.
pub const LINTS: [&str; 6] = [
    "unknown-integration",
    "unknown-parameter",
    "missing-parameter",
    "mismatched-parameter",
    "impossible-error",
    "unmatched-path",
];

/// Lists those that fall short, and fails if fewer than `least` are left.
pub fn count(files: &[&Path], least: usize) -> Result<(), Box<dyn Error>> {
    let mut passed = 0;
    for file in files {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let shortfalls = shortfalls(&Source::read(file, &*name)?);
        passed += usize::from(shortfalls.is_empty());
        for shortfall in shortfalls {
            println!("cargo::warning={name}: {shortfall}");
        }
    }
    let summary = format!("{passed} of {} need no handler for a service", files.len());
    if passed < least {
        return Err(format!("only {summary}, and {least} should").into());
    }
    println!("cargo::warning={summary}");
    Ok(())
}

/// Its errors, and its integrations that stay handlers other than functions and child workflows.
fn shortfalls(source: &Source) -> Vec<String> {
    let keys = placeholders(source.text()).map(|(_, key)| (key.to_owned(), "1".to_owned()));
    let options = Options {
        aws: vec!["all".to_owned()],
        substitutions: keys.collect(),
        ..Options::default()
    };
    let checked = check(source, &options);
    let errors = checked.diagnostics.iter().filter(|it| it.is_error());
    let mut shortfalls: Vec<_> = errors.map(|it| it.message.clone()).collect();
    for state in checked.machine.iter().flat_map(|it| &it.states) {
        if let Kind::Task(task) = &state.kind
            && let Target::Integration(call) = &task.resource.target
            && task.model != Model::BuiltIn
            && !matches!(
                (&*call.service, &*call.action),
                ("lambda", "invoke") | ("states", "startExecution")
            )
        {
            shortfalls.push(format!("`{}` stays a handler", task.resource.text));
        }
    }
    shortfalls.sort();
    shortfalls.dedup();
    shortfalls
}
