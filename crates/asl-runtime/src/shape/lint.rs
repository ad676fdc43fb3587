//! The checks of a definition against Rust types whose findings have a lint level. Each runs in a
//! constant, and finds nothing wherever a type is unknown.

use super::assert::Read;
use super::fields::{Pairing, content, is_nullable, refuses_null, unset_field};
use super::form::{Form, Opaque, Step};
use super::reach::{Reach, Tested};
use super::spelling::{Search, suggest_variant};
use super::warning::Finding;
use super::{each, is_among};

/// A comparison with a string that names no variant of the enum at any of the `places`. `pattern`
/// is the string, cut at each `*` if it is that of `StringMatches`.
pub const fn impossible_value(places: &[Read], pattern: &[&str]) -> Finding {
    let mut finding = Finding::Nothing;
    each!(place in places => {
        let reach = Reach::of(*place, Tested::NOTHING);
        if may_match(reach.forms(), pattern) {
            return Finding::Nothing;
        }
        // Where there is no enum, there is no string at all, and an assertion says so.
        if let Some(hint) = suggest_variant(pattern[0], reach.forms()) {
            finding.note(Some(hint));
        }
    });
    finding
}

/// A name in an `ErrorEquals` that none of the enums in `errors` has. Unless they are all the errors
/// that can occur, only what looks like a misspelling is found.
pub const fn unknown_error(name: &str, errors: &[&'static Form], are_all: bool) -> Finding {
    if may_match(errors, &[name]) {
        Finding::Nothing
    } else if are_all || Search::strict(name).variant(errors).is_some() {
        Finding::Mistake(suggest_variant(name, errors))
    } else {
        Finding::Nothing
    }
}

/// A path into a type without the derive or, if it `is_compared` with a string, up to one.
pub const fn unchecked_read(read: Read, is_compared: bool) -> Finding {
    let reach = Reach::of(read, Tested::NOTHING);
    match (reach.opaque, is_compared) {
        (Some(opaque), false) => unchecked(opaque),
        (None, true) => unchecked_end(&reach),
        _ => Finding::Nothing,
    }
}

/// An object that the definition writes for a type without the derive.
pub const fn unchecked_template(wanted: Read) -> Finding {
    unchecked_end(&Reach::of(wanted, Tested::NOTHING))
}

/// A path that fails if an `Option` on its way is `None`.
pub const fn may_be_absent(read: Read, tested: Tested) -> Finding {
    Reach::of(read, tested).absence
}

/// An `Option` where the language needs a value, such as the items of a Map.
pub const fn may_be_null(given: Read, tested: Tested) -> Finding {
    let reach = Reach::of(given, tested);
    match reach.only() {
        Some(form) if is_nullable(form) && tested.allows_null(reach.field) => {
            Finding::Mistake(None)
        }
        _ => Finding::Nothing,
    }
}

/// A member that the struct at `holder` drops, while it has an optional field of nearly that name
/// that none of `members` sets.
pub const fn ignored_member(
    holder: Read,
    name: &'static str,
    members: &[&str],
    is_in_template: bool,
) -> Finding {
    let mut reach = Reach::of(holder, Tested::NOTHING);
    let mut search = if is_in_template {
        Search::new(name)
    } else {
        Search::strict(name)
    };
    let finding = unset_in_any(&mut search, reach.forms(), members);
    reach.step(Step::Member(name), false);
    finding.only_if(reach.forms().is_empty())
}

/// A part of one Rust type that is handed to a part of another.
pub struct Feed {
    /// Its steps are marked as needed if the member is left out where they find nothing.
    pub given: Read,
    pub wanted: Read,
    /// The members that the definition has written over it.
    pub replaced: &'static [&'static str],
    pub tested: Tested,
}

impl Feed {
    /// An `Option`, here or further in, that meets what is required.
    pub const fn optional(&self) -> Finding {
        let given = Reach::of(self.given, self.tested);
        let wanted = Reach::of(self.wanted, Tested::NOTHING);
        let (Some(form), [_, ..]) = (given.only(), wanted.forms()) else {
            return Finding::Nothing;
        };
        let mut is_refused =
            is_nullable(form) && self.tested.allows_null(given.field) && self.replaced.is_empty();
        each!(target in wanted.forms() => {
            is_refused &= refuses_null(target, form);
        });
        let is_required = matches!((wanted.only(), wanted.field),
            (Some(form), Some(field)) if !field.may_be_omitted() && !matches!((content(field.form), form), (Form::Map(_), _) | (_, Form::Unknown)));
        match given.absence {
            _ if is_refused => Finding::Mistake(None),
            Finding::Mistake(_) if is_required => given.absence,
            _ => self.pairing().optional,
        }
    }

    pub const fn ignored(&self) -> Finding {
        self.pairing().ignored
    }

    pub const fn unchecked(&self) -> Finding {
        self.pairing().unchecked
    }

    const fn pairing(&self) -> Pairing {
        let given = Reach::of(self.given, self.tested).only();
        match (given, Reach::of(self.wanted, self.tested).only()) {
            (Some(given), Some(wanted)) => Pairing::of(given, wanted, self.replaced, self.tested),
            _ => Pairing::of(&Form::Unknown, &Form::Unknown, &[], self.tested),
        }
    }
}

const fn unchecked(opaque: &Opaque) -> Finding {
    Finding::Mistake(Some(opaque.advice)).only_if(!opaque.is_text)
}

const fn unchecked_end(reach: &Reach) -> Finding {
    each!(form in reach.forms() => {
        if let Form::Opaque(opaque) = content(form) {
            return unchecked(opaque);
        }
    });
    Finding::Nothing
}

const fn unset_in_any(
    search: &mut Search<'_>,
    forms: &[&'static Form],
    members: &[&str],
) -> Finding {
    let mut nearest = Finding::Nothing;
    each!(form in forms => {
        let found = match content(form) {
            Form::Object(object) => {
                let hint = unset_field(search, object, &[], members);
                Finding::Mistake(hint).only_if(hint.is_some() && !object.denies_others)
            }
            Form::OneOf(_, variants) => unset_in_any(search, variants, members),
            _ => Finding::Nothing,
        };
        if matches!(found, Finding::Mistake(_)) {
            nearest = found;
        }
    });
    nearest
}

/// Whether a value of one of these forms can be a string that matches.
const fn may_match(forms: &[&'static Form], pattern: &[&str]) -> bool {
    each!(form in forms => {
        let mut does_match = match (form.present(), pattern) {
            // JSONata's paths flatten arrays, and its `in` looks inside them.
            (Form::List(item), _) => may_match(&[item], pattern),
            (Form::OneOf(_, forms) | Form::Tuple(forms), _) => may_match(forms, pattern),
            (Form::Unknown | Form::String, _) => true,
            (form, [text]) => is_among(text, form.strings()),
            _ => false,
        };
        if let [first, rest @ ..] = pattern && !rest.is_empty() {
            each!(text in form.present().strings() => {
                does_match |= matches!(after(text.as_bytes(), first.as_bytes()), Some(text) if ends_with_all(text, rest));
            });
        }
        if does_match {
            return true;
        }
    });
    false
}

/// Whether `text` has each of `pieces` in turn, the last at its end.
const fn ends_with_all(mut text: &[u8], mut pieces: &[&str]) -> bool {
    while let [piece, later @ ..] = pieces {
        match (after(text, piece.as_bytes()), text) {
            (Some(rest), _) if rest.is_empty() || !later.is_empty() => {
                (text, pieces) = (rest, later)
            }
            (_, [_, rest @ ..]) => text = rest,
            (_, []) => return false,
        }
    }
    true
}

/// `strip_prefix` is not yet `const`.
const fn after<'a>(mut text: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    each!(byte in prefix => {
        match text {
            [first, rest @ ..] if *first == *byte => text = rest,
            _ => return None,
        }
    });
    Some(text)
}
