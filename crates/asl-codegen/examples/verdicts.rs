//! Checks the compiler's verdicts on definitions that others have labelled.
//!
//! Usage: `verdicts DEFINITIONS_DIR [CASES_DIR]...`
//!
//! The first folder has `real/` (accepted in both dialects), `valid/` (accepted under `spec`) and
//! `invalid/` (refused under `aws`, for the reason in `invalid/reasons.tsv`). Each further folder
//! has conformance cases, whose definitions are accepted unless a run expects `REJECTED`.
//!
//! What must be accepted must also get no warning about deploying, or about a regular expression.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use asl_codegen::__private::{Code, Format, Options, Source, check, placeholders};
use asl_codegen::Dialect;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A reason's code is that of the first row with a phrase that it contains.
const REASONS: &[(Code, &[&str])] = &[
    (Code::UnknownState, &["missing state", "jump"]),
    (Code::DuplicateKey, &["Duplicate keys", "same name once"]),
    (
        Code::WrongQueryLanguage,
        &["A JSONata Pass has", "A JSONata Map has"],
    ),
    (Code::ConflictingFields, &["has both", "more than one way"]),
    (
        Code::InvalidIntrinsic,
        &[
            "call intrinsics",
            "intrinsic calls",
            "intrinsic function",
            "intrinsic call starts",
        ],
    ),
    (
        Code::InvalidJsonata,
        &["JSONata expression", "JSONata string"],
    ),
    (
        Code::InvalidPath,
        &[
            "not a path",
            "not paths",
            "not reference paths",
            "start with $",
            "refers to a variable",
        ],
    ),
    (
        Code::MissingField,
        &["has no", "neither Next nor End", "End in place of Next"],
    ),
    (
        Code::UnknownField,
        &[
            "nknown field",
            "Unknown top-level field",
            "does not take",
            "has Assign",
            "misspelt",
        ],
    ),
    (Code::NoTerminalState, &["terminal state"]),
    (Code::UnreachableState, &["unreachable"]),
    (Code::DuplicateName, &["used both inside and outside"]),
    (Code::LongStateName, &["longer than 80"]),
    (
        Code::WrongType,
        &["is null", "is a string", "not an object"],
    ),
    (
        Code::InvalidValue,
        &[
            "Unknown QueryLanguage",
            "above 100",
            "below 1",
            "neither FULL",
            "empty",
            "negative",
        ],
    ),
];

#[derive(Clone, Copy, Debug)]
enum Verdict {
    Accepted,
    Refused,
    RefusedFor(Code),
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

fn main() -> Result<ExitCode> {
    let mut folders = std::env::args_os().skip(1).map(PathBuf::from);
    let definitions = folders
        .next()
        .ok_or("usage: verdicts DEFINITIONS_DIR [CASES_DIR]...")?;
    let mut tally = Tally::default();
    for (folder, dialect) in [
        ("real", Dialect::Spec),
        ("real", Dialect::Aws),
        ("valid", Dialect::Spec),
    ] {
        for path in files(&definitions.join(folder))? {
            tally.judge_file(&path, dialect, Verdict::Accepted)?;
        }
    }
    let reasons = fs::read_to_string(definitions.join("invalid/reasons.tsv"))?;
    for path in files(&definitions.join("invalid"))? {
        let code =
            listed_code(&reasons, &path).ok_or(format!("{}: no known reason", path.display()))?;
        tally.judge_file(&path, Dialect::Aws, Verdict::RefusedFor(code))?;
    }
    for folder in folders {
        for path in files(&folder)? {
            tally.judge_case(&path)?;
        }
    }
    println!("{} passed, {} failed", tally.passed, tally.failed);
    Ok(ExitCode::from(u8::from(tally.failed > 0)))
}

impl Tally {
    fn judge_file(&mut self, path: &Path, dialect: Dialect, expected: Verdict) -> Result<()> {
        let source = Source::read(path, path.to_string_lossy())?;
        let keys = placeholders(source.text()).map(|(_, key)| key.to_owned());
        let options = Options {
            dialect,
            substitutions: keys.map(|key| (key, "1".to_owned())).collect(),
            ..Options::default()
        };
        self.judge(&source, &options, expected);
        Ok(())
    }

    fn judge_case(&mut self, path: &Path) -> Result<()> {
        let case: serde_json::Value = serde_json::from_slice(&fs::read(path)?)?;
        let text = format!("{:#}", case["definition"]);
        let options = Options {
            dialect: if case["dialect"] == "spec" {
                Dialect::Spec
            } else {
                Dialect::Aws
            },
            ignore_placeholders: true,
            ..Options::default()
        };
        let expected = if case["runs"][0]["expect"]["status"] == "REJECTED" {
            Verdict::Refused
        } else {
            Verdict::Accepted
        };
        self.judge(
            &Source::new(path.to_string_lossy(), text, Format::Json),
            &options,
            expected,
        );
        Ok(())
    }

    fn judge(&mut self, source: &Source, options: &Options, expected: Verdict) {
        let checked = check(source, options);
        let is_false = |code| {
            matches!(
                code,
                Code::RefusedByAws | Code::Nonstandard | Code::InvalidRegex
            )
        };
        let errors =
            || (checked.diagnostics.iter()).filter(|it| it.is_error() || is_false(it.code));
        let holds = match expected {
            Verdict::Accepted => errors().next().is_none() && checked.machine.is_some(),
            Verdict::Refused => checked.has_errors(),
            Verdict::RefusedFor(code) => errors().any(|it| it.code == code),
        };
        if holds {
            self.passed += 1;
            return;
        }
        self.failed += 1;
        println!(
            "FAILED {} under {:?}: expected {expected:?}",
            source.name(),
            options.dialect
        );
        for error in errors() {
            println!("{}", error.render(source, false));
        }
    }
}

fn listed_code(reasons: &str, path: &Path) -> Option<Code> {
    let name = path.file_name()?;
    let mut rows = reasons.lines().filter_map(|line| line.split_once('\t'));
    let (_, reason) = rows.find(|(file, _)| name == *file)?;
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| reason.contains(phrase));
    REASONS
        .iter()
        .find(|(_, phrases)| mentions(phrases))
        .map(|&(code, _)| code)
}

/// The JSON and YAML files of a folder, which must have some.
fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))? {
        let path = entry?.path();
        if path
            .extension()
            .is_some_and(|it| it == "json" || it == "yaml" || it == "yml")
        {
            paths.push(path);
        }
    }
    if paths.is_empty() {
        return Err(format!("{} has no definitions", folder.display()).into());
    }
    paths.sort();
    Ok(paths)
}
