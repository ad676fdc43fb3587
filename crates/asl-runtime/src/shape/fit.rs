//! Whether data of one form can be deserialized as another.

use super::form::{Cursor, Field, Form, Object, Step};
use super::{each, is_among};

/// What is left unexamined past these limits is taken to fit. They keep wide and recursive types
/// within what rustc allows a constant.
const MAX_DEPTH: usize = 12;
const MAX_WORK: usize = 20_000;

/// Why the data does not fit.
#[derive(Clone, Copy)]
pub(super) struct Mismatch {
    /// The members that lead to it, innermost first, with `None` for an item.
    pub path: [Option<&'static str>; MAX_DEPTH],
    pub depth: usize,
    pub reason: Reason,
}

#[derive(Clone, Copy)]
pub(super) enum Reason {
    Lacks {
        name: &'static str,
        given: &'static Form,
        wanted: &'static Object,
    },
    Denies(&'static str, &'static Object),
    Differs {
        given: &'static Form,
        wanted: &'static Form,
    },
}

type Verdict = Option<Mismatch>;

pub(super) const fn mismatch(given: &'static Form, wanted: &'static Form) -> Verdict {
    Comparison { work: 0, depth: 0 }.value(given, wanted)
}

struct Comparison {
    work: usize,
    depth: usize,
}

/// `?` is not yet `const`.
macro_rules! require {
    ($verdict:expr) => {
        if let Some(mismatch) = $verdict {
            return Some(mismatch);
        }
    };
}

impl Comparison {
    /// An `Optional` or a `List` is judged by its contents, although `null` and `[]` might fit.
    const fn value(&mut self, given: &'static Form, wanted: &'static Form) -> Verdict {
        self.work += 1;
        match (given.present(), wanted) {
            _ if self.work > MAX_WORK => None,
            (Form::Unknown, _)
            | (_, Form::Unknown | Form::Guess(_))
            | (Form::Null, Form::Null | Form::Optional(_))
            | (Form::Bool, Form::Bool)
            | (Form::Integer | Form::Number, Form::Integer | Form::Number)
            | (Form::Fraction, Form::Number)
            | (Form::String | Form::Literal(_) | Form::Label(_), Form::String)
            | (Form::String, Form::Literal(_) | Form::Label(_))
            | (Form::Map(_), Form::Object(_)) => None,
            (given @ (Form::Literal(_) | Form::Label(_)), _) if share_a_string(given, wanted) => {
                None
            }
            (Form::OneOf(_, variants), _) => {
                let mut verdict = None;
                each!(variant in *variants => {
                    verdict = self.value(variant, wanted);
                    if verdict.is_none() {
                        break;
                    }
                });
                verdict
            }
            (_, Form::Optional(inner)) => self.value(given, inner),
            (_, Form::OneOf(_, variants)) => {
                each!(variant in *variants => {
                    if self.value(given, variant).is_none() {
                        return None;
                    }
                });
                mismatch_for(Reason::Differs { given, wanted })
            }
            (Form::List(given), Form::List(wanted)) | (Form::Map(given), Form::Map(wanted)) => {
                self.part(None, given, wanted)
            }
            (Form::Tuple(items), Form::List(wanted)) => {
                each!(item in *items => { require!(self.part(None, item, wanted)); });
                None
            }
            (Form::Object(object), Form::Map(wanted)) => {
                each!(field in object.fields => {
                    require!(self.part(Some(field.names[0]), field.form, wanted));
                });
                None
            }
            (Form::Object(members), Form::Object(wanted)) => {
                require!(self.object(given, members, wanted));
                denied_member(members, wanted)
            }
            (array @ (Form::List(_) | Form::Tuple(_)), _)
                if self.fits_by_position(array, wanted) =>
            {
                None
            }
            _ => mismatch_for(Reason::Differs { given, wanted }),
        }
    }

    const fn part(
        &mut self,
        name: Option<&'static str>,
        given: &'static Form,
        wanted: &'static Form,
    ) -> Verdict {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let mut verdict = self.value(given, wanted);
        self.depth -= 1;
        if let Some(mismatch) = &mut verdict {
            mismatch.path[mismatch.depth] = name;
            mismatch.depth += 1;
        }
        verdict
    }

    const fn object(
        &mut self,
        given: &'static Form,
        members: &Object,
        wanted: &'static Object,
    ) -> Verdict {
        // A flattened map answers to any name, which does not mean that it has that member.
        let is_open = Cursor::new(given).step(Step::Member("")).is_some();
        each!(field in wanted.fields => {
            self.work += members.fields.len();
            if self.work > MAX_WORK {
                return None;
            }
            let is_guess = is_open && members.field(field.names[0]).is_none();
            if !(is_guess && field.may_be_omitted()) {
                require!(self.field(given, field, wanted));
            }
        });
        each!(inner in wanted.flattened => {
            // A flattened map or enum sees only the members that are left over, and a flattened
            // `Option` takes a failure for `None`.
            if let Form::Object(inner) = inner {
                require!(self.object(given, members, inner));
            }
        });
        None
    }

    const fn field(
        &mut self,
        given: &'static Form,
        field: &Field,
        owner: &'static Object,
    ) -> Verdict {
        let mut verdict = if field.may_be_omitted() {
            None
        } else {
            mismatch_for(Reason::Lacks {
                name: field.names[0],
                given,
                wanted: owner,
            })
        };
        each!(name in field.names => {
            if let Some(found) = Cursor::new(given).step(Step::Member(name)) {
                verdict = self.part(Some(name), found.form, field.form);
                if verdict.is_none() {
                    break;
                }
            }
        });
        verdict
    }

    /// Whether an array can be a tuple or, as serde allows, the fields of a struct in order.
    const fn fits_by_position(&mut self, array: &'static Form, wanted: &'static Form) -> bool {
        let length = match wanted {
            Form::Tuple(items) => items.len(),
            Form::Object(object) if object.flattened.is_empty() => object.fields.len(),
            _ => return false,
        };
        let mut index = 0;
        while index < length {
            let (form, is_optional) = match wanted {
                Form::Object(object) => {
                    (object.fields[index].form, object.fields[index].is_optional)
                }
                _ => (wanted.at(&[Step::Index(index)]), false),
            };
            let fits = match Cursor::new(array).step(Step::Index(index)) {
                Some(item) => self.part(None, item.form, form).is_none(),
                None => false,
            };
            let may_end = !matches!(array, Form::Tuple(items) if index < items.len());
            if !(fits || (is_optional && may_end)) {
                return false;
            }
            index += 1;
        }
        !matches!(array, Form::Tuple(items) if items.len() > length)
    }
}

/// Applies `deny_unknown_fields`. A flattened struct is not checked, as it never sees the members of
/// the struct that holds it.
const fn denied_member(members: &Object, wanted: &'static Object) -> Verdict {
    each!(field in members.fields => {
        if wanted.denies_others && !field.is_optional && wanted.field(field.names[0]).is_none() {
            return mismatch_for(Reason::Denies(field.names[0], wanted));
        }
    });
    None
}

const fn share_a_string(given: &Form, wanted: &Form) -> bool {
    each!(text in given.strings() => {
        if is_among(text.as_bytes(), wanted.strings()) {
            return true;
        }
    });
    false
}

#[expect(
    clippy::unnecessary_wraps,
    reason = "it makes the `Verdict` that callers return"
)]
const fn mismatch_for(reason: Reason) -> Verdict {
    Some(Mismatch {
        path: [None; MAX_DEPTH],
        depth: 0,
        reason,
    })
}
