//! Assertions, whose failure is always an error.

use std::collections::HashSet;
use std::fmt::Write;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;

use super::forms::{Forms, of_kinds};
use super::location::{Location, Locator};
use crate::flow::{Claim, Obligation, Wanted};
use crate::ir::Machine;

pub fn emit(
    machine: &Machine,
    obligations: &[Obligation<'_>],
    forms: &mut Forms<'_>,
    locator: &Locator<'_>,
) -> TokenStream {
    // Routes that differ only in the name of an error have the same assertion.
    let mut emitted = HashSet::new();
    let assertions = obligations.iter().filter_map(|obligation| {
        let code = assertion(machine, obligation, forms, locator.at(obligation.span));
        let is_new =
            obligation.route.is_none() || emitted.insert((obligation.span, code.to_string()));
        is_new.then_some(code)
    });
    assertions.collect()
}

fn assertion(
    machine: &Machine,
    obligation: &Obligation<'_>,
    forms: &mut Forms<'_>,
    location: Location,
) -> TokenStream {
    let Obligation { text, route, .. } = obligation;
    let Location { span, mut snippet } = location;
    let span = proc_macro2::Span::call_site().located_at(span);
    let state = &machine[obligation.state].name;
    let route = route
        .as_ref()
        .map(|it| format!(" {it}"))
        .unwrap_or_default();
    let (mut alternatives, mut wanted) = (Vec::new(), None);
    for claim in &obligation.claims {
        alternatives.push(match claim {
            Claim::Exists(place, needed) => forms.read(place, needed.iter().copied()),
            Claim::Fits(shape, target) => {
                wanted = Some(*target);
                forms.given(shape)
            }
        });
    }
    let mut alternatives = quote!(&[#(#alternatives),*]);
    if obligation.assumptions.iter().all(|it| !it.is_empty()) {
        let routes = obligation
            .assumptions
            .iter()
            .map(|it| forms.assumptions(it));
        alternatives = quote!(only_if(&[#(can_be(#routes)),*], #alternatives));
    }
    let Some(wanted) = wanted else {
        let verdict = if route.is_empty() {
            "can never match"
        } else {
            "matches nothing"
        };
        let subject = format!("in `{state}`, `{text}` {verdict}{route}: ");
        if let Some(id) = obligation.replaced_by {
            _ = write!(
                snippet,
                "\n= note: `{}` replaced the data with its result",
                machine[id].name
            );
        }
        return quote_spanned!(span=> const _: () = reads(#subject, #snippet, #alternatives););
    };
    let (complaint, wanted) = match wanted {
        Wanted::Kinds(kinds, user) if text.is_empty() => {
            (format!("{user} cannot use the data"), of_kinds(kinds))
        }
        Wanted::Kinds(kinds, user) => (format!("{user} cannot use `{text}`"), of_kinds(kinds)),
        Wanted::Argument(index) => {
            let method = forms.methods.methods[index].name.unraw();
            (
                format!("`{method}` cannot take its input"),
                forms.wanted(Some(index)),
            )
        }
        Wanted::Output => (
            "the data cannot be the `Output`".to_owned(),
            forms.wanted(None),
        ),
    };
    let subject = format!("in `{state}`, {complaint}{route}: ");
    quote_spanned!(span=> const _: () = fits(#subject, #snippet, #wanted, #alternatives);)
}
