//! `#[asl(...)]`, and the names of dialects, lints and services, which every front end takes.

use proc_macro2::TokenStream;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Ident, LitBool, LitStr, Meta, Token};

use super::Declared;
use crate::diagnostic::{Code, Level, suggest};
use crate::dialect::Dialect;
use crate::options::Options;

pub fn dialect_named(name: &str) -> Result<Dialect, String> {
    match name {
        "spec" => Ok(Dialect::Spec),
        "aws" => Ok(Dialect::Aws),
        _ => Err(format!(
            "no dialect named `{name}`; expected `spec` or `aws`"
        )),
    }
}

/// Sets the level of the lint called `name`, or of all `warnings`.
pub fn set_level(options: &mut Options, name: &str, level: Level) -> Result<(), String> {
    match Code::from_name(name) {
        Some(code) if code.is_lint() => options.levels.push((code, level)),
        Some(_) => return Err(format!("`{name}` is always an error, not a lint")),
        None if name == "warnings" => options.warnings = Some(level),
        None => {
            let lints = Code::all().filter(|code| code.is_lint()).map(Code::name);
            let hint = suggest(&name.replace('_', "-"), lints.chain(["warnings"]))
                .map(|lint| format!("; did you mean `{}`?", lint.replace('-', "_")));
            return Err(format!(
                "no lint named `{name}`{}",
                hint.unwrap_or_default()
            ));
        }
    }
    Ok(())
}

/// Has the Tasks of the service called `name`, or of `all`, built in.
#[cfg(feature = "aws")]
pub fn add_service(options: &mut Options, name: &str) -> Result<(), String> {
    let names = || std::iter::once("all").chain(crate::aws::service_names());
    if names().any(|it| it == name) {
        options.aws.push(name.to_owned());
        return Ok(());
    }
    let hint = match suggest(name, names().chain(["activities"])) {
        Some("activities") => {
            "; AWS has no call that runs an activity, so a method or a worker serves it".to_owned()
        }
        Some(meant) => format!("; did you mean `{meant}`?"),
        None => "; use its name in a `Resource`, or `all`".to_owned(),
    };
    Err(format!("no service named `{name}`{hint}"))
}

/// Has the Tasks of a service built in, which needs the feature `aws`.
#[cfg(not(feature = "aws"))]
pub fn add_service(_: &mut Options, _: &str) -> Result<(), String> {
    Err("built-in integrations need the crate `asl-aws` in `[dependencies]`".to_owned())
}

/// Applies the settings that are right, and returns what is wrong with the rest.
pub(super) fn apply(attribute: &Attribute, declared: &mut Declared) -> Vec<Error> {
    match attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated) {
        Ok(settings) => settings
            .iter()
            .filter_map(|setting| apply_one(setting, declared).err())
            .collect(),
        Err(error) => vec![error],
    }
}

fn apply_one(setting: &Meta, declared: &mut Declared) -> syn::Result<()> {
    let options = &mut declared.options;
    match setting.path().require_ident()?.to_string().as_str() {
        "aws" if matches!(setting, Meta::Path(_)) => {
            add_service(options, "all").map_err(|message| Error::new_spanned(setting, message))?;
        }
        "aws" => for_each_name(setting, |name| add_service(options, name))?,
        "dialect" => {
            let name: LitStr = syn::parse2(value(setting)?)?;
            options.dialect =
                dialect_named(&name.value()).map_err(|message| Error::new(name.span(), message))?;
        }
        "machine" => options.machine = Some(syn::parse2::<LitStr>(value(setting)?)?.value()),
        "substitute" => {
            let parser = |input: ParseStream| input.parse_terminated(substitution, Token![,]);
            let pairs = setting.require_list()?.parse_args_with(parser)?;
            options.substitutions.extend(pairs);
        }
        "placeholders" => {
            options.ignore_placeholders = !syn::parse2::<LitBool>(value(setting)?)?.value;
        }
        "allow" => set_levels(setting, options, Level::Allow)?,
        "warn" => set_levels(setting, options, Level::Warn)?,
        "deny" => set_levels(setting, options, Level::Deny)?,
        "fallback" => declared.interface.fallback = setting.require_path_only().map(|_| true)?,
        "typed" => declared.interface.typed = setting.require_path_only().map(|_| true)?,
        _ => {
            let message = "expected `typed`, `aws`, `fallback`, `dialect`, `machine`, `substitute`, `placeholders`, `allow`, `warn` or `deny`";
            return Err(Error::new_spanned(setting.path(), message));
        }
    }
    Ok(())
}

fn value(setting: &Meta) -> syn::Result<TokenStream> {
    let value = &setting.require_name_value()?.value;
    Ok(quote::quote!(#value))
}

fn substitution(input: ParseStream) -> syn::Result<(String, String)> {
    let key: LitStr = input.parse()?;
    input.parse::<Token![=]>()?;
    Ok((key.value(), input.parse::<LitStr>()?.value()))
}

fn set_levels(setting: &Meta, options: &mut Options, level: Level) -> syn::Result<()> {
    for_each_name(setting, |name| set_level(options, name, level))
}

/// Applies each name in the list that `setting` is, and gathers the errors.
fn for_each_name(
    setting: &Meta,
    mut apply: impl FnMut(&str) -> Result<(), String>,
) -> syn::Result<()> {
    let parser = Punctuated::<Ident, Token![,]>::parse_terminated;
    let names = setting.require_list()?.parse_args_with(parser)?;
    let errors = names.iter().filter_map(|name| {
        let message = apply(&name.to_string()).err()?;
        Some(Error::new(name.span(), message))
    });
    let combined = errors.reduce(|mut all, error| {
        all.combine(error);
        all
    });
    combined.map_or(Ok(()), Err)
}
