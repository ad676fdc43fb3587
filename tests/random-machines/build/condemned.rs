//! Compiles the machines of `paths`, and lists what the compiler says can never match in them.

use std::fmt::Write;
use std::path::PathBuf;

use asl_codegen::__private::{Code, Format, Kind, Options, Source, parse_declared};
use fastrand::Rng;

use crate::{Result, paths};

/// Writes `paths.rs`, which has the modules and a constant `CASES` that lists them.
pub fn generate(seed: u64, count: u64) -> Result<()> {
    let mut rng = Rng::with_seed(seed);
    let (mut modules, mut cases) = (String::new(), String::new());
    for index in 0..count {
        let definition = paths::machine(&mut rng).to_string();
        let source = Source::new("random", &definition, Format::Json);
        let checked = asl_codegen::__private::check(&source, &Options::default());
        let machine = checked.machine.as_ref().filter(|_| !checked.has_errors());
        let machine = machine.ok_or(format!("{:?}", checked.diagnostics))?;
        let (declared, _) = parse_declared(format!("mod m{index};").parse()?, Options::default());
        let interface = declared.ok_or("the module is not declared")?.interface;
        let module = asl_codegen::__private::emit::module(
            machine,
            &source,
            &Options::default(),
            &interface,
        )?;
        writeln!(modules, "{module}")?;

        // The message names the state first.
        let findings = checked
            .diagnostics
            .iter()
            .filter(|it| it.code == Code::UnmatchedPath);
        let condemned: Vec<_> = findings
            .filter_map(|it| it.message.split('`').nth(1))
            .collect();
        let tasks = machine
            .states
            .iter()
            .filter(|it| matches!(it.kind, Kind::Task(_)));
        let tasks: Vec<_> = tasks.map(|it| &it.name).collect();
        writeln!(
            cases,
            "Case {{ definition: {definition:?}, condemned: &{condemned:?}, tasks: &{tasks:?}, run: run::<m{index}::Machine> }},"
        )?;
    }
    let file = PathBuf::from(std::env::var("OUT_DIR")?).join("paths.rs");
    Ok(std::fs::write(
        file,
        format!("{modules}const CASES: &[Case] = &[{cases}];"),
    )?)
}
