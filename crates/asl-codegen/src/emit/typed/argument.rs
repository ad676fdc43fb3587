//! Builds a handler's argument, or the workflow's output, from a view.

use proc_macro2::TokenStream;
use quote::quote;

use super::part::Parts;
use super::view::{Location, Path, Root, Step, View};
use crate::emit::types::Passing;

impl Parts<'_, '_> {
    /// Code of type `Option<T>`, where `of` names `T`. What it takes from a slot that `is_spent` says
    /// is not read again, it moves.
    pub fn build(
        self,
        view: &View<'_>,
        (of, passing): (&TokenStream, Passing),
        is_spent: &dyn Fn(Location) -> bool,
    ) -> TokenStream {
        let (into, part) = (quote!(Target::<#of>::NEW), self.part(view));
        match passing {
            Passing::Reference => return quote!(#into.borrow(#part)),
            Passing::Borrowing => return quote!(#into.lend(#part)),
            Passing::Owned => {}
        }
        if let Some(location) = view.as_whole().filter(|it| is_spent(*it)) {
            let slot = self.slot(location);
            return quote!(#into.take(&mut #slot).or_else(|| #into.build(#part)));
        }
        let View::Object { members, .. } = view else {
            return quote!(#into.build(#part));
        };
        let mut paths = Vec::new();
        view.each_slot(&mut |location, steps| paths.push(Path::new(location, steps)));
        let (mut parts, mut moves) = (Vec::new(), Vec::new());
        for (key, member) in members.iter() {
            let part = self.part(member);
            parts.push(match member {
                View::Part(Root::Slot(location), steps)
                    if is_spent(*location) && is_read_once(*location, steps, &paths) =>
                {
                    let source = self.part_mut(*location, steps);
                    moves.push(quote!(into.move_in(&mut value, #key, #source);));
                    quote!((#key, into.unless_moved(#key, #part)))
                }
                _ => quote!((#key, #part)),
            });
        }
        if moves.is_empty() {
            return quote!(#into.build(#part));
        }
        quote! {
            let into = #into;
            let mut value = into.build(Part::Object(&[#(#parts),*]))?;
            #(#moves)*
            Some(value)
        }
    }
}

/// Whether names alone lead to the part, and none of `paths` but its own has a byte of it.
fn is_read_once(location: Location, steps: &[Step<'_>], paths: &[Path<'_>]) -> bool {
    let own = Path::new(location, steps);
    steps
        .iter()
        .all(|step| matches!(step, Step::Member(_) | Step::Names(_)))
        && paths.iter().filter(|other| other.overlaps(&own)).count() == 1
}
