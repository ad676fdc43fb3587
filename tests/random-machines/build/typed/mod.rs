//! Random machines over random Rust types, each compiled with and without `#[asl(typed)]`.

mod expressions;
mod states;
mod types;

use std::fmt::Write;
use std::path::PathBuf;

use asl_codegen::__private::{Format, Options, Source, check, declared_in, emit, format_rust};
use fastrand::Rng;
use quote::ToTokens;

use self::types::Type;
use crate::Result;

struct Generator {
    rng: Rng,
    /// The Rust items of the types so far.
    items: String,
    /// The `fn` lines, and the methods of `Tasks`.
    declarations: String,
    handlers: String,
    /// How many names have been made up.
    names: usize,
}

/// What a state can expect to read. It may be wrong, as a definition's author may be.
#[derive(Clone)]
struct Known {
    data: Type,
    variables: Vec<(String, Type)>,
}

/// Writes `typed.rs`, which has a module for each machine and a function `pairs` that lists them.
pub fn generate(seed: u64, count: u64) -> Result<()> {
    let (mut modules, mut pairs) = (String::new(), String::new());
    for index in 0..count {
        let mut generator = Generator {
            rng: Rng::with_seed(seed << 20 | index),
            items: String::new(),
            declarations: String::new(),
            handlers: String::new(),
            names: 0,
        };
        writeln!(modules, "mod m{index} {{ {} }}", generator.module()?)?;
        writeln!(pairs, "m{index}::pair(),")?;
    }
    let file = PathBuf::from(std::env::var("OUT_DIR")?).join("typed.rs");
    let code = format!("{modules}fn pairs() -> Vec<crate::Pair> {{ vec![{pairs}] }}");
    Ok(std::fs::write(file, code)?)
}

impl Generator {
    fn module(&mut self) -> Result<String> {
        let input = self.structure(2);
        let known = Known {
            data: input.clone(),
            variables: Vec::new(),
        };
        let length = self.rng.usize(2..7);
        let (mut definition, output) = self.scope(known, length, 2);
        if self.chance(10) {
            definition["TimeoutSeconds"] = self.rng.u8(1..20).into();
        }
        let output = if self.chance(20) { Type::Json } else { output };
        let (input_name, output_name) = (self.rust(&input), self.rust(&output));
        let dialect = self.pick(&["spec", "aws"]);
        let (inputs, definition) = (self.samples(&input), definition.to_string());
        let lines = format!(
            "type Input = {input_name}; type Output = {output_name}; {}",
            self.declarations
        );

        let mut code = format!("use crate::prelude::*; {}", self.items);
        // Both modules have one name, since errors and idempotency keys hold it.
        for (module, setting) in [("typed", "typed,"), ("untyped", "")] {
            let settings = format!(r#"#[asl({setting} dialect = "{dialect}", allow(warnings))]"#);
            let workflow = compile(&definition, &format!("{settings} pub mod random; {lines}"))?;
            let handlers = &self.handlers;
            writeln!(
                code,
                "mod {module} {{ use super::*; {workflow} impl random::Tasks for Script {{ {handlers} }} }}"
            )?;
        }
        let machines = "typed::random::Machine, untyped::random::Machine";
        writeln!(
            code,
            "pub fn pair() -> Pair {{ Pair::of::<{machines}>({definition:?}, {inputs}) }}"
        )?;
        Ok(code)
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }
}

/// The module without its checks against the declared types, since wrong definitions are wanted too.
fn compile(definition: &str, declarations: &str) -> Result<String> {
    let declared =
        declared_in(declarations, Options::default()).map_err(|errors| errors.join("\n"))?;
    let source = Source::new("random", definition, Format::Json);
    let checked = check(&source, &declared.options);
    let machine = checked.machine.as_ref().filter(|_| !checked.has_errors());
    let machine = machine.ok_or_else(|| format!("{:?} in {definition}", checked.diagnostics))?;
    let tokens = emit::module(machine, &source, &declared.options, &declared.interface)?;
    let mut module: syn::ItemMod = syn::parse2(tokens)?;
    if let Some((_, items)) = &mut module.content {
        items.retain(|item| !matches!(item, syn::Item::Mod(inner) if inner.ident == "shapes"));
    }
    Ok(format_rust(module.into_token_stream())?)
}
