//! `asl check`.

use std::path::Path;

use asl_codegen::__private::{Diagnostic, Options, Refusal, Source, check, load_all};

use crate::args::{Check, ReportFormat};
use crate::failure::Failure;
use crate::{input, output};

pub fn run(arguments: &Check) -> Result<(), Failure> {
    let options = Options {
        checks_integrations: true,
        ..arguments.settings.options()?
    };
    let files = arguments.paths.iter().map(|path| input::files_at(path));
    let files = files.collect::<Result<Vec<_>, _>>()?.concat();
    let (mut valid, mut invalid) = (0, 0);
    for file in &files {
        for is_valid in check_file(file, &options, arguments.format)? {
            *if is_valid { &mut valid } else { &mut invalid } += 1;
        }
    }
    if arguments.format == ReportFormat::Human {
        output::note(&format!("{valid} valid, {invalid} invalid"));
    }
    if invalid == 0 {
        Ok(())
    } else {
        Err(Failure::Invalid)
    }
}

/// Says of each definition in the file whether it is valid.
fn check_file(path: &Path, options: &Options, format: ReportFormat) -> Result<Vec<bool>, Failure> {
    let file = match input::read(path) {
        Err(Failure::Invalid) => return Ok(vec![false]),
        file => file?,
    };
    let mut verdicts = Vec::new();
    for definition in load_all(file, input::folder(path), options).definitions {
        let (diagnostics, source) = match definition {
            Ok(source) => (check(&source, options).diagnostics, source),
            Err(Refusal::Invalid(source, diagnostics)) => (diagnostics, source),
            Err(Refusal::NoChoice(message)) => return Err(Failure::Misuse(message)),
        };
        let lines = |line: fn(&Diagnostic, &Source) -> String| {
            output::print(
                diagnostics
                    .iter()
                    .map(|it| line(it, &source) + "\n")
                    .collect::<String>(),
            )
        };
        match format {
            ReportFormat::Human => output::diagnostics(&diagnostics, &source),
            ReportFormat::Json => lines(json)?,
            ReportFormat::Github => lines(github)?,
        }
        verdicts.push(!diagnostics.iter().any(Diagnostic::is_error));
    }
    Ok(verdicts)
}

fn json(diagnostic: &Diagnostic, source: &Source) -> String {
    let (line, column) = source.line_column(diagnostic.span.start);
    let (end_line, end_column) = source.line_column(diagnostic.span.end);
    let object = serde_json::json!({
        "file": source.name(),
        "line": line,
        "column": column,
        "end_line": end_line,
        "end_column": end_column,
        "severity": severity(diagnostic),
        "code": diagnostic.code.name(),
        "message": diagnostic.message,
        "label": diagnostic.label,
        "help": diagnostic.help,
        "rendered": diagnostic.render(source, false),
    });
    object.to_string()
}

/// A workflow command. Unescaped, a state's name could start another.
fn github(diagnostic: &Diagnostic, source: &Source) -> String {
    let escape = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let file = escape(source.name())
        .replace(':', "%3A")
        .replace(',', "%2C");
    let (line, column) = source.line_column(diagnostic.span.start);
    let parts = [
        Some(&diagnostic.message),
        diagnostic.label.as_ref(),
        diagnostic.help.as_ref(),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().map(|it| escape(it)).collect();
    format!(
        "::{} file={file},line={line},col={column},title={}::{}",
        severity(diagnostic),
        diagnostic.code.name(),
        parts.join("%0A")
    )
}

fn severity(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.is_error() {
        "error"
    } else {
        "warning"
    }
}
