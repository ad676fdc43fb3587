//! Pairs files with declarations, to give the modules to generate.

use std::collections::BTreeSet;
use std::path::PathBuf;

use proc_macro2::TokenStream;
use syn::ext::IdentExt;

use super::error;
use super::files::{module_name, same_file};
use super::read::path_of;
use crate::declare::{Declared, Definition, Earlier, parse_declared};
use crate::diagnostic::suggest;
use crate::interface::Interface;
use crate::options::Options;

pub(super) struct Module {
    pub file: PathBuf,
    pub options: Options,
    pub interface: Interface,
    pub earlier: Vec<Earlier>,
}

impl Module {
    /// As `include_asl!` takes it.
    pub fn name(&self) -> String {
        self.interface.name.unraw().to_string()
    }
}

/// Reads declarations given as text. Each error quotes its line.
pub fn declared_in(text: &str, options: Options) -> Result<Declared, Vec<String>> {
    let tokens: TokenStream = text.parse().map_err(|_| {
        vec![format!(
            "a bracket or quote is unmatched in these declarations:\n{text}"
        )]
    })?;
    match parse_declared(tokens, options) {
        (Some(declared), mistakes) if mistakes.is_empty() => Ok(declared),
        (_, mistakes) => Err(mistakes
            .iter()
            .flat_map(|mistake| {
                let errors = (&mistake.error).into_iter();
                errors.map(|error| format!("{error}\n  in: {}", mistake.line))
            })
            .collect()),
    }
}

pub(super) fn modules(
    files: &[PathBuf],
    declarations: &[String],
    options: &Options,
    problems: &mut Vec<String>,
) -> Vec<Module> {
    let mut modules = Vec::new();
    let mut by_name = Vec::new();
    let mut names = BTreeSet::new();
    for text in declarations {
        match declared_in(text, options.clone()) {
            Ok(Declared { interface, .. }) if !names.insert(interface.name.unraw()) => {
                let name = interface.name;
                problems.push(error::line(format!("`mod {name}` is declared twice")));
            }
            Ok(declared) => match &declared.definition {
                None => by_name.push(declared),
                Some(Definition::String(path)) => modules.push(Module {
                    file: path.value().into(),
                    options: declared.options,
                    interface: declared.interface,
                    earlier: declared.earlier,
                }),
                Some(Definition::Tokens(_)) => problems.push(error::line(format!(
                    "in `mod {}`: a build script reads definitions from files, not inline",
                    declared.interface.name
                ))),
            },
            Err(errors) => problems.extend(errors.into_iter().map(error::line)),
        }
    }

    let with_paths = modules.len();
    let earlier: Vec<_> = (modules.iter().flat_map(|it| &it.earlier))
        .chain(by_name.iter().flat_map(|it| &it.earlier))
        .filter_map(path_of)
        .collect();
    for file in files {
        // One file can be both versions, with different substitutions.
        let is_named = || (by_name.iter()).any(|it| it.interface.name == module_name(file));
        if (modules[..with_paths].iter()).any(|it| same_file(&it.file, file))
            || (earlier.iter().any(|it| same_file(it, file)) && !is_named())
        {
            continue;
        }
        modules.push(Module {
            file: file.clone(),
            options: options.clone(),
            interface: Interface::named(module_name(file)),
            earlier: Vec::new(),
        });
    }
    attach(by_name, &mut modules, problems);
    modules
}

/// Gives each `mod name;` to the module of that name.
fn attach(declarations: Vec<Declared>, modules: &mut [Module], problems: &mut Vec<String>) {
    let names: Vec<_> = modules.iter().map(Module::name).collect();
    for declared in declarations {
        let name = declared.interface.name.unraw().to_string();
        if let Some(index) = names.iter().position(|it| *it == name) {
            modules[index].options = declared.options;
            modules[index].interface = declared.interface;
            modules[index].earlier = declared.earlier;
        } else {
            let hint = suggest(&name, names.iter().map(String::as_str))
                .map(|it| format!("; did you mean `{it}`?"))
                .unwrap_or_default();
            let message = format!("`mod {name}` is declared, but no file gives that name{hint}");
            problems.push(error::line(message));
        }
    }
}
