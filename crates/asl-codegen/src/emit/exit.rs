//! How data leaves a state: `Assign`, `ResultSelector`, `ResultPath`, `OutputPath` and `Output`.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::expr::Scope;
use super::path;
use crate::ir::{Exit, Expr, Language, PathField};

impl Scope<'_, '_> {
    /// Statements that turn `data` into the state's output, using the local `result` if the scope
    /// has one. `prefix` says where the exit's fields are, as in `Catch[0]/`.
    ///
    /// Whatever can fail and be caught comes before `data` is changed, since a catcher needs the
    /// raw input. Variables are stored last, since all of a state sees their old values.
    pub fn exit(&mut self, exit: &Exit, selector: Option<&Expr>, prefix: &str) -> TokenStream {
        let has_result = self.result.is_some();
        let reads_result = has_result && self.state.language == Language::JsonPath;
        let mut scope = self.reading(if reads_result {
            quote!(&result)
        } else {
            quote!(&*data)
        });
        let (mut code, mut stores) = (TokenStream::new(), TokenStream::new());
        for assignment in &exit.assign {
            let slot = scope.unit.slots[assignment.name.as_str()];
            let (local, slot) = (
                format_ident!("variable_{slot}"),
                Literal::usize_unsuffixed(slot),
            );
            let value = scope.owned(
                &assignment.value,
                &format!("{prefix}Assign/{}", assignment.name),
            );
            code.extend(quote!(let #local = #value;));
            stores.extend(quote!(cx.assign(#slot, #local)?;));
        }
        if let Some(selector) = selector {
            let selected = scope.owned(selector, "ResultSelector");
            code.extend(quote!(let result = #selected;));
        }
        if let Some(output) = &exit.output {
            let output = scope.owned(output, &format!("{prefix}Output"));
            code.extend(quote!(let output = #output; *data = output;));
        } else if has_result {
            code.extend(place(&exit.result_path));
        }
        code.extend(self.narrow(&exit.output_path));
        code.extend(stores);
        code
    }

    /// Statements that apply an `InputPath` or `OutputPath` to `data`.
    pub fn narrow(&mut self, field: &PathField) -> Option<TokenStream> {
        let selected = self.reading(quote!(&*data)).select(field)?;
        Some(quote!(let selected = #selected; *data = selected;))
    }

    /// Code of type `Value` for an `InputPath` or `OutputPath`, unless it changes nothing.
    pub fn select(&mut self, field: &PathField) -> Option<TokenStream> {
        match field {
            PathField::Whole => None,
            PathField::Null => Some(quote!(rt::object([]))),
            PathField::Path(path) => {
                let value = self.at("Other").required(path);
                Some(quote!(#value.clone()))
            }
        }
    }

    /// The `Result` with which a state function takes this exit.
    pub fn next(&self, exit: &Exit) -> TokenStream {
        exit.next.map(|next| self.unit.id(next)).map_or_else(
            || quote!(Ok(rt::Next::END)),
            |next| quote!(Ok(rt::Next::to(#next))),
        )
    }
}

fn place(result_path: &PathField) -> TokenStream {
    match result_path {
        PathField::Whole => quote!(*data = result;),
        PathField::Null => TokenStream::new(),
        PathField::Path(path) => {
            let (steps, text) = (path::reference(path), &path.text);
            quote!(cx.place(data, #steps, result, #text)?;)
        }
    }
}
