//! Compiles the definition of each case in `ASL_CASES` and the folders below it, with
//! `#[asl(typed)]` if `ASL_TYPED` is set.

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
    println!("cargo::rerun-if-env-changed=ASL_TYPED");
    let is_typed = std::env::var_os("ASL_TYPED").is_some();
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let mut files = Vec::new();
    if let Ok(folder) = std::env::var("ASL_CASES") {
        println!("cargo::rerun-if-changed={folder}");
        find_cases(folder.as_ref(), &mut files)?;
    }
    files.sort();
    let (mut modules, mut cases, mut launches) = (String::new(), String::new(), String::new());
    for (index, file) in files.iter().enumerate() {
        let module = format!("case_{index}");
        let compiled = match compile(file, &out.join(&module), &module, is_typed)? {
            Ok(()) => {
                writeln!(
                    modules,
                    r#"include!(concat!(env!("OUT_DIR"), "/{module}/{module}.rs"));"#
                )?;
                if is_typed {
                    modules += &forward(&out.join(&module), &module)?;
                    writeln!(launches, "crate::typed::launch::<{module}::Machine>,")?;
                }
                format!("Ok(crate::bind::bind::<{module}::Machine>)")
            }
            Err(error) => format!("Err({:?})", error.to_string()),
        };
        writeln!(cases, "({:?}, {compiled}),", file.to_string_lossy())?;
    }
    fs::write(
        out.join("cases.rs"),
        format!(
            "{modules}pub const CASES: &[Compiled] = &[{cases}];
            pub const LAUNCHES: &[crate::typed::Launch] = &[{launches}];"
        ),
    )?;
    Ok(())
}

/// Implements the `Tasks` of a generated module.
fn forward(folder: &Path, module: &str) -> Result<String, Box<dyn Error>> {
    let code = fs::read_to_string(folder.join(format!("{module}.rs")))?;
    let lines = code
        .lines()
        .map(str::trim)
        .skip_while(|line| !line.starts_with("pub trait Tasks"));
    let lines = lines.take_while(|line| !line.ends_with('}') || line.starts_with("///"));
    let names = lines.filter_map(|line| Some(line.strip_prefix("fn ")?.split_once('(')?.0));
    let mut methods = String::new();
    for name in names {
        let (output, convert) = if name.contains("_with_token") {
            ("()", ".map(drop)")
        } else {
            ("asl_runtime::Value", "")
        };
        writeln!(
            methods,
            "async fn {name}(&self, input: asl_runtime::Value, cx: asl_runtime::TaskContext<'_>)
                -> Result<{output}, asl_runtime::TaskError> {{ Self::call(self, input, cx).await{convert} }}"
        )?;
    }
    Ok(format!(
        "impl {module}::Tasks for crate::typed::Forward {{ {methods} }}"
    ))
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
    is_typed: bool,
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
        .typed(is_typed)
        .placeholders(false)
        .allow("warnings")
        .out_dir(out)
        .compile(&definition))
}
