//! A value of one Rust type, handed whole to another: how their fields pair up, at any depth.

use super::form::{Field, Form, Object};
use super::reach::Tested;
use super::spelling::Search;
use super::warning::{Finding, Hint};
use super::{each, is_among};

/// What is left unexamined past these limits is taken to be right.
const MAX_DEPTH: usize = 12;
const MAX_WORK: usize = 8_000;
/// What a comparison of two spellings costs, in comparisons of names.
const SPELLING_WORK: usize = 16;

pub(super) struct Pairing {
    tested: Tested,
    work: usize,
    /// An `Option` meets a required field.
    pub optional: Finding,
    /// A field is dropped, and an optional one with nearly its name is left unset.
    pub ignored: Finding,
    /// A struct meets a type without the derive.
    pub unchecked: Finding,
}

impl Pairing {
    /// The members that `replaced` names were written over the given value.
    pub const fn of(
        given: &'static Form,
        wanted: &'static Form,
        replaced: &[&str],
        tested: Tested,
    ) -> Self {
        let mut pairing = Self {
            tested,
            work: 0,
            optional: Finding::Nothing,
            ignored: Finding::Nothing,
            unchecked: Finding::Nothing,
        };
        pairing.values(given, wanted, replaced, 0);
        pairing
    }

    const fn values(
        &mut self,
        given: &'static Form,
        wanted: &'static Form,
        replaced: &[&str],
        depth: usize,
    ) {
        match (content(given), content(wanted)) {
            _ if depth == MAX_DEPTH => {}
            (Form::Object(given), Form::Object(wanted)) => {
                self.objects(given, wanted, replaced, depth);
            }
            (Form::List(given), Form::List(wanted)) | (Form::Map(given), Form::Map(wanted)) => {
                if given.is_nullable() && refuses_null(&[wanted], given) {
                    self.optional.note(None);
                }
                self.values(given, wanted, &[], depth + 1);
            }
            (Form::Object(_), Form::Opaque(opaque)) | (Form::Opaque(opaque), Form::Object(_))
                if !opaque.is_text =>
            {
                self.unchecked.note(Some(opaque.advice));
            }
            _ => {}
        }
    }

    const fn objects(
        &mut self,
        given: &'static Object,
        wanted: &'static Object,
        replaced: &[&str],
        depth: usize,
    ) {
        each!(field in given.fields => {
            self.work += 1 + wanted.fields.len() + replaced.len();
            let name = field.names[0];
            if self.work > MAX_WORK || is_among(name.as_bytes(), replaced) {
                continue;
            }
            if let Some(target) = wanted.field(name) {
                let is_absent = self.tested.allows_absent(field) && !target.may_be_omitted();
                let is_null = field.form.is_nullable() && self.tested.allows_null(Some(field));
                if is_absent || (is_null && refuses_null(&[target.form], field.form)) {
                    self.optional.note(field.absence);
                }
                self.values(field.form, target.form, &[], depth + 1);
            } else if wanted.flattened.is_empty() && given.flattened.is_empty() {
                self.work += SPELLING_WORK * wanted.fields.len();
                let mut search = Search::strict(name);
                if let Some(hint) = unset_field(&mut search, wanted, given.fields, replaced) {
                    self.ignored.note(Some(hint));
                }
            }
        });
    }
}

/// Suggests the optional field of `wanted` that `search` finds, among those that neither `fields`
/// nor `members` give a value.
pub(super) const fn unset_field(
    search: &mut Search<'_>,
    wanted: &Object,
    fields: &'static [Field],
    members: &[&str],
) -> Option<Hint> {
    let given = Object {
        name: "",
        fields,
        flattened: &[],
        denies_others: false,
    };
    let mut nearest = None;
    each!(field in wanted.fields => {
        let mut attempt = *search;
        if field.suggestion.is_some() && attempt.improves(field.names[0]) {
            let mut is_set = false;
            each!(name in field.names => {
                is_set |= is_among(name.as_bytes(), members) || given.field(name).is_some();
            });
            if !is_set {
                (*search, nearest) = (attempt, field.suggestion);
            }
        }
        search.count_as(&attempt);
    });
    each!(inner in wanted.flattened => {
        if let Form::Object(inner) = content(inner)
            && let Some(hint) = unset_field(search, inner, fields, members)
        {
            nearest = Some(hint);
        }
    });
    nearest
}

/// What a form holds, or is guessed to hold, if it is not `null`.
pub(super) const fn content(form: &'static Form) -> &'static Form {
    match form {
        Form::Optional(inner) | Form::Guess(inner) => content(inner),
        _ => form,
    }
}

/// Whether `null` surely cannot be deserialized as any of `forms`. A type without the derive might
/// take it, unless it is the very type that the `Option`, `given`, holds.
pub(super) const fn refuses_null(forms: &[&'static Form], given: &'static Form) -> bool {
    each!(form in forms => {
        let refuses = match form {
            Form::Unknown | Form::Null | Form::Optional(_) => false,
            Form::Guess(inner) => refuses_null(&[inner], given),
            Form::Opaque(wanted) => matches!(content(given), Form::Opaque(given) if is_among(given.name.as_bytes(), &[wanted.name])),
            Form::OneOf(_, variants) => refuses_null(variants, given),
            _ => true,
        };
        if !refuses {
            return false;
        }
    });
    true
}
