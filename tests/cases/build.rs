//! Compiles the definition of each case in `ASL_CASES` and the folders below it.

use std::error::Error;
use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use asl_codegen::{Config, Dialect};
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Deserialize)]
struct Case {
    dialect: Option<String>,
    definition: Box<RawValue>,
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=ASL_CASES");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let mut files = Vec::new();
    if let Ok(folder) = std::env::var("ASL_CASES") {
        println!("cargo::rerun-if-changed={folder}");
        find_cases(folder.as_ref(), &mut files)?;
    }
    files.sort();
    let (mut modules, mut cases) = (String::new(), String::new());
    for (index, file) in files.iter().enumerate() {
        let module = format!("case_{index}");
        let compiled = match compile(file, &out.join(&module), &module)? {
            Ok(()) => {
                writeln!(
                    modules,
                    r#"include!(concat!(env!("OUT_DIR"), "/{module}/{module}.rs"));"#
                )?;
                format!("Ok(crate::bind::bind::<{module}::Machine>)")
            }
            Err(error) => format!("Err({:?})", error.to_string()),
        };
        writeln!(cases, "({:?}, {compiled}),", file.to_string_lossy())?;
    }
    fs::write(
        out.join("cases.rs"),
        format!("{modules}pub const CASES: &[Compiled] = &[{cases}];"),
    )?;
    Ok(())
}

fn find_cases(folder: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_cases(&path, files)?;
        } else if path
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            files.push(path);
        }
    }
    Ok(())
}

fn compile(
    file: &Path,
    out: &Path,
    module: &str,
) -> Result<Result<(), asl_codegen::Error>, Box<dyn Error>> {
    let case: Case = serde_json::from_slice(&fs::read(file)?)
        .map_err(|error| format!("{}: {error}", file.display()))?;
    let definition = out.join(format!("{module}.json"));
    fs::create_dir_all(out)?;
    fs::write(&definition, case.definition.get())?;
    // Cargo watches this file too, and would take a new one for a change.
    File::options()
        .write(true)
        .open(&definition)?
        .set_modified(file.metadata()?.modified()?)?;
    let dialect = if case.dialect.as_deref() == Some("spec") {
        Dialect::Spec
    } else {
        Dialect::Aws
    };
    Ok(Config::new()
        .dialect(dialect)
        .placeholders(false)
        .allow("warnings")
        .out_dir(out)
        .compile(&definition))
}
