//! The checks of a definition against Rust types whose findings have a lint level. They run in a
//! constant, and find nothing wherever a type is unknown.

use super::assert::{Assumption, Read, can_be};
use super::fields::{Pairing, content, refuses_null, unset_field};
use super::form::{Form, Opaque, Step};
use super::reach::{Reach, Tested};
use super::spelling::{Search, suggest_variant};
use super::warning::{Finding, Findings};
use super::{each, is_among};

/// A check, whether each of its lints is wanted, and what its route assumes of the types.
pub struct Lint(pub Check, pub &'static [bool], pub &'static [Assumption]);

/// Each names its lints, in order.
pub enum Check {
    /// A comparison of one of these places with a string, which is cut at each `*` if it is the
    /// pattern of `StringMatches`: `impossible-value`, `unchecked-type`.
    Comparison(&'static [Read], &'static [&'static str]),
    /// A name in an `ErrorEquals`, and the enums that may have it: `unknown-error`.
    ErrorName {
        name: &'static str,
        enums: &'static [&'static Form],
        /// If other errors can occur too, only what looks like a misspelling is found.
        are_all: bool,
    },
    /// `unchecked-type`, `untested-option`.
    Path(Read, Tested),
    /// Where the language needs a value, as for the items of a Map: `untested-option`.
    Required(Read, Tested),
    /// Where the definition writes an object: `unchecked-type`.
    Object(Read),
    /// One of the `members` of the object that is given for `holder`: `ignored-member`.
    Member {
        holder: Read,
        name: &'static str,
        members: &'static [&'static str],
        is_in_template: bool,
    },
    /// A part of one type, handed to a part of another: `untested-option`, `ignored-member`,
    /// `unchecked-type`.
    Feed {
        /// Its steps are marked as needed if the member is left out where they find nothing.
        given: Read,
        wanted: Read,
        /// The members that the definition has written over it.
        replaced: &'static [&'static str],
        tested: Tested,
    },
}

pub const fn run(lints: &[Lint]) -> Findings {
    let mut findings = Findings::NONE;
    each!(lint in lints => {
        if findings.is_full() {
            break;
        }
        let Lint(check, wanted, assumptions) = lint;
        let (found, is_possible) = (check.run(), can_be(assumptions));
        let mut index = 0;
        each!(is_wanted in *wanted => {
            if *is_wanted {
                findings.push(if is_possible { found[index] } else { Finding::Nothing });
            }
            index += 1;
        });
    });
    findings
}

impl Check {
    const fn run(&self) -> [Finding; 3] {
        use Finding::Nothing;
        let (first, second) = match *self {
            Self::Comparison(places, pattern) => (
                impossible_value(places, pattern),
                unchecked_end(&Reach::of(places[0], Tested::NOTHING)),
            ),
            Self::ErrorName {
                name,
                enums,
                are_all,
            } => (unknown_error(name, enums, are_all), Nothing),
            Self::Path(read, tested) => {
                let reach = Reach::of(read, tested);
                (
                    if let Some(opaque) = reach.opaque {
                        unchecked(opaque)
                    } else {
                        Nothing
                    },
                    reach.absence,
                )
            }
            Self::Required(read, tested) => (
                Finding::Mistake(None).only_if(Reach::of(read, tested).may_be_null()),
                Nothing,
            ),
            Self::Object(wanted) => (unchecked_end(&Reach::of(wanted, Tested::NOTHING)), Nothing),
            Self::Member {
                holder,
                name,
                members,
                is_in_template,
            } => {
                let search = if is_in_template {
                    Search::new(name)
                } else {
                    Search::strict(name)
                };
                (ignored_member(holder, name, members, search), Nothing)
            }
            Self::Feed {
                given,
                wanted,
                replaced,
                tested,
            } => return feed(given, wanted, replaced, tested),
        };
        [first, second, Nothing]
    }
}

const fn impossible_value(places: &[Read], pattern: &[&str]) -> Finding {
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

const fn unknown_error(name: &str, enums: &[&'static Form], are_all: bool) -> Finding {
    if !may_match(enums, &[name]) && (are_all || Search::strict(name).variant(enums).is_some()) {
        Finding::Mistake(suggest_variant(name, enums))
    } else {
        Finding::Nothing
    }
}

/// The struct drops the member, and has an optional field of nearly that name that nothing sets.
const fn ignored_member(
    holder: Read,
    name: &'static str,
    members: &[&str],
    mut search: Search<'_>,
) -> Finding {
    let holder = Reach::of(holder, Tested::NOTHING);
    let mut member = holder;
    member.step(Step::Member(name), false);
    if member.forms().is_empty() {
        unset_in_any(&mut search, holder.forms(), members)
    } else {
        Finding::Nothing
    }
}

const fn feed(given: Read, wanted: Read, replaced: &[&str], tested: Tested) -> [Finding; 3] {
    let (given, wanted) = (Reach::of(given, tested), Reach::of(wanted, Tested::NOTHING));
    let (Some(form), [first, ..]) = (given.only(), wanted.forms()) else {
        return [Finding::Nothing; 3];
    };
    let target = if wanted.only().is_some() {
        *first
    } else {
        &Form::Unknown
    };
    let Pairing {
        mut optional,
        ignored,
        unchecked,
        ..
    } = Pairing::of(form, target, replaced, tested);
    if matches!(given.absence, Finding::Mistake(_))
        && let (Some(field), Some(_)) = (wanted.field, wanted.only())
        && !field.may_be_omitted()
        && !matches!(content(field.form), Form::Map(_))
        && !matches!(target, Form::Unknown)
    {
        optional = given.absence;
    }
    if given.may_be_null() && replaced.is_empty() && refuses_null(wanted.forms(), form) {
        optional = Finding::Mistake(None);
    }
    [optional, ignored, unchecked]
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
            (form, [text]) => is_among(text.as_bytes(), form.strings()),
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
                (text, pieces) = (rest, later);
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
