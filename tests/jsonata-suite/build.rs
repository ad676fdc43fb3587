//! Compiles the expressions of the suite that `JSONATA_SUITE` names, if it is set.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use asl_codegen::__private::jsonata::{self, Bindings};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The `bindings` of a case.
struct Variables<'a>(&'a Value);

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed=JSONATA_SUITE");
    let mut suite = Suite::default();
    if let Ok(folder) = env::var("JSONATA_SUITE") {
        println!("cargo::rerun-if-changed={folder}");
        let groups = fs::read_dir(Path::new(&folder).join("groups"))?;
        let mut groups = groups
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<Vec<_>>>()?;
        groups.sort();
        for group in groups {
            suite.add_group(&group)?;
        }
    }
    let (functions, cases) = (suite.functions.join("\n"), suite.cases.join(",\n"));
    let code = format!("{functions}\npub static CASES: &[Case] = &[\n{cases}\n];\n");
    Ok(fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("cases.rs"),
        code,
    )?)
}

#[derive(Default)]
struct Suite {
    cases: Vec<String>,
    functions: Vec<String>,
    /// The number of the function for each body, since many cases differ only in their data.
    numbers: BTreeMap<String, usize>,
}

impl Suite {
    /// A group has one case to a line, so that one that cannot be read spoils no other.
    fn add_group(&mut self, file: &Path) -> Result<()> {
        let group = file.file_stem().unwrap_or_default().to_string_lossy();
        let text = fs::read_to_string(file)?;
        for line in text
            .lines()
            .map(str::trim)
            .filter(|line| !matches!(*line, "" | "[" | "]"))
        {
            let line = line.trim_end_matches(',');
            let program = match serde_json::from_str::<Value>(line) {
                Ok(_) if group == "function-eval" => {
                    quote!(Inapplicable("Step Functions has no $eval"))
                }
                Ok(case) => self.compile(&case)?,
                Err(_) if line.to_lowercase().contains(r"\ud8") => {
                    quote!(Inapplicable("a Rust string cannot hold a lone surrogate"))
                }
                Err(error) => return Err(format!("{}: {error}: {line}", file.display()).into()),
            };
            self.cases.push(
                quote!(Case { group: #group, json: #line, program: Program::#program }).to_string(),
            );
        }
        Ok(())
    }

    fn compile(&mut self, case: &Value) -> Result<TokenStream> {
        let expression = match jsonata::parse(case["expr"].as_str().ok_or("a case has no `expr`")?)
        {
            Ok(expression) => expression,
            Err(jsonata::SyntaxError { code, .. }) => return Ok(quote!(Refused(#code))),
        };
        let body = expression.emit_within_run(&mut Variables(&case["bindings"]));
        let next = self.functions.len();
        let number = *self.numbers.entry(body.to_string()).or_insert(next);
        let name = format_ident!("expression_{number}");
        if number == next {
            let function = quote!(fn #name<'a>(run: &Evaluation<'a>, bindings: &'a Value) -> Result<Item<'a>> #body);
            self.functions.push(function.to_string());
        }
        Ok(quote!(Compiled(#name)))
    }
}

impl Bindings for Variables<'_> {
    fn variable(&mut self, name: &str) -> Option<TokenStream> {
        self.0.get(name).map(|_| quote!(bindings.get(#name)))
    }

    fn states(&mut self, _members: &[&str]) -> (TokenStream, usize) {
        (quote!(bindings.get("states")), 0)
    }

    fn text(&mut self, _literal: &str) -> Option<TokenStream> {
        None
    }
}
