//! The `asl!` macro. Depend on `asl-runtime`, which re-exports it.

mod definition;
mod error_names;
mod hints;
mod inline;
mod present;
mod projection;
mod shape;

use asl_codegen::__private::{Declared, Options, check_module, emit, parse_declared};
use proc_macro2::TokenStream;
use quote::quote;

use definition::Loaded;
use present::Origin;

/// Compiles an Amazon States Language definition into a module, with its `Workflow`, a `State` enum
/// and a `Tasks` trait that has one method for each target of its Tasks.
///
/// ```text
/// asl! {
///     #[asl(dialect = "aws", substitute("Table" = "orders"))]
///     pub mod order = "workflows/order.asl.json";
///     type Input = Order;
///     type Output = Summary;
///     fn charge(ChargeRequest) -> Receipt;
///     #[state = "Load Customer"]
///     fn load_customer(Key) -> Customer;
/// }
/// ```
///
/// # The definition
///
/// After `=` comes one of:
///
/// - the path of a JSON or YAML file, relative to the crate's `Cargo.toml`, which may be a SAM,
///   CloudFormation or serverless template that holds the definition;
/// - JSON in braces, as in `{ "StartAt": ... }`;
/// - JSON or YAML in a raw string.
///
/// # Declarations
///
/// Each is optional. Types are any that serde handles, and resolve in the module around the macro.
///
/// | Line | Declares | Default |
/// |---|---|---|
/// | `type Input = T;` | the workflow's input | `Value` |
/// | `type Output = T;` | its output | `Value` |
/// | `type Data = T;` | what an execution carries for its handlers | `()` |
/// | `fn name(In) -> Out;` | the types of the method `name` | `Value` to `Value` |
/// | `workflow name = path;` | that `startExecution` Tasks run another compiled module, or `self` | a method |
/// | `earlier "path";` | an earlier definition, which durable engines go on serving with the same `Tasks` | none |
///
/// `#[state = "..."]` and `#[resource = "..."]`, above a `fn` or `workflow` line, choose the Tasks
/// that it serves. Without them it serves those whose target has its name. `#[errors(E)]` above a
/// `fn` line makes the method fail with the enum `E`, which derives `ErrorNames`.
///
/// # Settings
///
/// These go in `#[asl(...)]` above the `mod` line. Other attributes pass through to the module.
///
/// | Setting | Effect |
/// |---|---|
/// | `typed` | keeps the data in the declared types, at about the cost of hand-written code |
/// | `aws`, `aws(dynamodb, sqs, ...)` | builds in the calls of all services, or of these; needs the crate `asl-aws` |
/// | `fallback` | leaves the Tasks that have no `fn` line to one untyped handler |
/// | `dialect = "aws"` | follows the AWS service where it differs from the specification (`"spec"`) |
/// | `machine = "Name"` | picks a state machine out of a deployment template that holds several |
/// | `substitute("Key" = "text", ...)` | replaces each `${Key}` before parsing |
/// | `placeholders = false` | treats `${Key}` as plain text |
/// | `allow(...)`, `warn(...)`, `deny(...)` | sets the level of lints, such as `unreachable_state`, or of all `warnings` |
#[proc_macro]
pub fn asl(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let (declared, mistakes) = parse_declared(input.into(), Options::default());
    let errors = mistakes.iter().map(|it| it.error.to_compile_error());
    let module = declared.map(expand);
    quote!(#(#errors)* #module).into()
}

/// Describes a type as serde sees it, so that workflows are checked against it at compile time.
///
/// It reads the type's `#[serde(...)]` attributes, and has none of its own.
#[proc_macro_derive(Shape, attributes(serde))]
pub fn derive_shape(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input);
    let (form, projection) = (shape::derive(&input), projection::derive(&input));
    quote!(#form #projection).into()
}

/// Makes each variant of an enum the name of an error, for `Retry` and `Catch` to be checked against.
///
/// `#[error_name = "..."]` on a variant gives it another name than its own.
#[proc_macro_derive(ErrorNames, attributes(error_name))]
pub fn derive_error_names(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    error_names::derive(&syn::parse_macro_input!(input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// The module or, beside errors, its outline, so that one typo does not also leave every use of the
/// module unresolved.
fn expand(mut declared: Declared) -> TokenStream {
    let earlier = read_earlier(&mut declared);
    let loaded = if let Some(definition) = &declared.definition {
        definition::load(definition, &declared.options)
    } else {
        let message = "expected a definition after the name, as in `= \"order.asl.json\"`";
        Err(syn::Error::new(declared.interface.name.span(), message).into_compile_error())
    };
    if let Ok(Origin::Tokens(tokens)) = loaded.as_ref().map(|it| &it.origin) {
        declared.interface.token_spans = tokens.spans();
    }
    let (interface, options) = (&declared.interface, &declared.options);
    let outline_with = |errors: TokenStream, machine| {
        let outline = emit::outline(machine, interface);
        quote!(#errors #outline)
    };
    let Loaded {
        source,
        origin,
        items,
    } = match loaded {
        Ok(loaded) => loaded,
        Err(errors) => return outline_with(errors, None),
    };
    let checked = check_module(&source, options, interface);
    let has_all_versions = interface.earlier.len() == declared.earlier.len();
    let module = match &checked.machine {
        Some(machine) if !checked.has_errors() && has_all_versions => {
            emit::module(machine, &source, options, interface)
                .unwrap_or_else(|error| outline_with(error.into_compile_error(), Some(machine)))
        }
        sketch => emit::outline(sketch.as_ref(), interface),
    };
    let diagnostics = checked.diagnostics.iter();
    let diagnostics = diagnostics.map(|it| present::diagnostic(it, &source, &origin));
    quote!(#items #earlier #(#diagnostics)* #module)
}

/// Gives the interface its earlier versions, and returns what must be emitted on their account.
fn read_earlier(declared: &mut Declared) -> TokenStream {
    let mut emitted = TokenStream::new();
    for line in &declared.earlier {
        match definition::load(&line.definition, &line.options) {
            Ok(loaded) => {
                let checked = check_module(&loaded.source, &line.options, &declared.interface);
                let is_valid = !checked.has_errors();
                let diagnostics = (checked.diagnostics.iter())
                    .map(|it| present::diagnostic(it, &loaded.source, &loaded.origin));
                emitted.extend(diagnostics.chain([loaded.items.clone()]));
                (declared.interface.earlier).extend(checked.machine.filter(|_| is_valid));
            }
            Err(errors) => emitted.extend(errors),
        }
    }
    emitted
}
