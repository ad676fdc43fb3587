//! `asl check`.

use std::path::{Path, PathBuf};

use asl_codegen::__private::{Diagnostic, Options, Source, check, definition_files};

use crate::args::{Check, ReportFormat};
use crate::{Failure, input, output};

pub fn run(arguments: &Check) -> Result<(), Failure> {
    let options = arguments.settings.options()?;
    let files = arguments.paths.iter().map(|path| files_at(path));
    let files = files.collect::<Result<Vec<_>, _>>()?.concat();
    let mut invalid = 0;
    for file in &files {
        match check_file(file, &options, arguments.format) {
            Err(Failure::Invalid) => invalid += 1,
            result => result?,
        }
    }
    if arguments.format == ReportFormat::Human {
        output::note(&format!(
            "{} valid, {invalid} invalid",
            files.len() - invalid
        ));
    }
    if invalid == 0 {
        Ok(())
    } else {
        Err(Failure::Invalid)
    }
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if input::is_stdin(path) {
        return Ok(vec![path.to_owned()]);
    }
    let files = definition_files(path).map_err(|error| input::unreadable(path, &error))?;
    if files.is_empty() {
        let message = format!("no definitions directly in `{}`", path.display());
        return Err(Failure::Misuse(message));
    }
    Ok(files)
}

fn check_file(file: &Path, options: &Options, format: ReportFormat) -> Result<(), Failure> {
    let source = input::read(file)?;
    let line = match format {
        ReportFormat::Human => return input::checked(&source, options).map(drop),
        ReportFormat::Json => json,
        ReportFormat::Github => github,
    };
    let checked = check(&source, options);
    for diagnostic in &checked.diagnostics {
        output::print(line(diagnostic, &source) + "\n")?;
    }
    if checked.has_errors() {
        Err(Failure::Invalid)
    } else {
        Ok(())
    }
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
