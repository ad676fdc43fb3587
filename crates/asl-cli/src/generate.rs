//! `asl generate`.

use asl_codegen::__private::{
    Declared, check_module, declared_in, emit, format_rust, generate, module_name, read_earlier,
};

use crate::args::Generate;
use crate::failure::Failure;
use crate::{input, output};

pub fn run(arguments: &Generate) -> Result<(), Failure> {
    let Declared {
        mut interface,
        options,
        earlier,
        ..
    } = declared(arguments)?;
    interface.earlier = read_earlier(&earlier, &interface, |_| {})
        .map_err(|errors| misuse([errors.trim_start_matches("error: ")]))?;
    let source = input::definition(&arguments.file, &options)?;
    if arguments.handlers {
        let machine = input::valid(check_module(&source, &options, &interface), &source)?;
        let skeleton = emit::handlers(&machine, &interface).and_then(format_rust);
        return output::print(skeleton.map_err(misuse)?);
    }
    let generated = generate(&source, &options, &interface);
    output::diagnostics(&generated.diagnostics, &source);
    match generated.rust {
        Some(rust) => output::print(rust),
        None if generated.errors.is_empty() => Err(Failure::Invalid),
        None => Err(misuse(generated.errors)),
    }
}

fn declared(arguments: &Generate) -> Result<Declared, Failure> {
    let lines = arguments
        .declare
        .clone()
        .unwrap_or_else(|| format!("pub mod {};", module_name(&arguments.file)));
    declared_in(&lines, arguments.settings.options()?).map_err(misuse)
}

fn misuse(errors: impl IntoIterator<Item: ToString>) -> Failure {
    let messages: Vec<_> = errors.into_iter().map(|it| it.to_string()).collect();
    Failure::Misuse(messages.join("\nerror: "))
}
