//! All the forms that a path can lead to, and what it met on the way.
//!
//! Unlike a [`Cursor`], this follows each variant of an enum, and looks into a `Guess`.

use super::assert::Read;
use super::form::{Cursor, Field, Form, Opaque, Step};
use super::warning::Finding;
use super::{each, is_among};

/// With more, what lies there is unknown.
const MAX_FORMS: usize = 32;

/// The names of the members that the definition has tested on the way to a state. A type as a whole
/// has the empty name.
#[derive(Clone, Copy)]
pub struct Tested {
    pub present: &'static [&'static str],
    pub not_null: &'static [&'static str],
}

impl Tested {
    pub const NOTHING: Self = Self {
        present: &[],
        not_null: &[],
    };

    /// Whether a field may be left out, for all that the tests show.
    pub(super) const fn allows_absent(self, field: &Field) -> bool {
        field.is_optional && !is_among(field.names[0].as_bytes(), self.present)
    }

    /// Whether a member may be `null`, if its type allows that. A field that serde can skip is
    /// taken to be skipped instead.
    pub(super) const fn allows_null(self, field: Option<&Field>) -> bool {
        match field {
            Some(field) => {
                !field.is_optional && !is_among(field.names[0].as_bytes(), self.not_null)
            }
            None => !is_among(b"", self.not_null),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reach {
    forms: [&'static Form; MAX_FORMS],
    count: usize,
    /// The last of them again. There is mostly just one, and rustc is slow to cut a slice.
    last: [&'static Form; 1],
    tested: Tested,
    /// The last field on the way.
    pub field: Option<&'static Field>,
    /// Whether the path went into an enum, or JSONata's through an array, so that it is unclear what
    /// has to be there.
    pub is_ambiguous: bool,
    /// A type without the derive, in which a member was looked for.
    pub opaque: Option<&'static Opaque>,
    /// Whether a step that has to match may find nothing, because of an `Option`.
    pub absence: Finding,
}

impl Reach {
    pub const fn of(read: Read, tested: Tested) -> Self {
        let mut reach = Self {
            forms: [read.root; MAX_FORMS],
            count: 1,
            last: [read.root],
            tested,
            field: None,
            is_ambiguous: false,
            opaque: None,
            absence: Finding::Nothing,
        };
        each!(step in read.steps => {
            reach.step(step.0, step.1);
        });
        reach
    }

    pub const fn forms(&self) -> &[&'static Form] {
        if self.count == 1 {
            &self.last
        } else {
            self.forms.split_at(self.count).0
        }
    }

    /// The form that is there, if that is clear.
    pub const fn only(&self) -> Option<&'static Form> {
        if self.count == 1 && !self.is_ambiguous {
            Some(self.forms[0])
        } else {
            None
        }
    }

    /// Whether an `Option` is there that nothing has tested.
    pub const fn may_be_null(&self) -> bool {
        matches!(self.only(), Some(form) if form.is_nullable() && self.tested.allows_null(self.field))
    }

    pub const fn step(&mut self, step: Step, is_needed: bool) {
        let count = self.count;
        self.count = 0;
        if count == 1 {
            return self.enter(self.forms[0], step, is_needed);
        }
        let forms = self.forms;
        each!(form in forms.split_at(count).0 => {
            self.enter(form, step, is_needed);
        });
    }

    const fn enter(&mut self, form: &'static Form, step: Step, is_needed: bool) {
        let is_needed = is_needed && !self.is_ambiguous;
        match (form, step) {
            (Form::Guess(inner), _) => self.enter(inner, step, is_needed),
            (Form::Optional(inner), _) => {
                if is_needed && self.tested.allows_null(self.field) {
                    self.note_absence();
                }
                self.enter(inner, step, is_needed);
            }
            (Form::OneOf(_, variants), _) => {
                self.is_ambiguous = true;
                each!(variant in *variants => { self.enter(variant, step, false); });
            }
            (Form::Opaque(opaque), Step::Member(_) | Step::Field(_)) => {
                self.opaque = Some(opaque);
                self.push(&Form::Unknown);
            }
            // It may be a collection from another crate, or an alias of one.
            (Form::Opaque(_), _) => {
                self.is_ambiguous = true;
                self.push(form);
            }
            (Form::Object(object), Step::Member(name) | Step::Field(name)) => {
                let Some(field) = object.field(name) else {
                    each!(inner in object.flattened => { self.enter(inner, step, false); });
                    return;
                };
                self.field = Some(field);
                if is_needed && self.tested.allows_absent(field) {
                    self.note_absence();
                }
                self.push(field.form);
            }
            (Form::List(item), Step::Field(_)) => {
                self.is_ambiguous = true;
                self.enter(item, step, false);
            }
            _ => {
                self.is_ambiguous |= matches!(step, Step::Pick(None));
                if let Some(next) = Cursor::new(form).step(step) {
                    self.push(next.form);
                }
            }
        }
    }

    const fn note_absence(&mut self) {
        self.absence.note(match self.field {
            Some(field) => field.absence,
            None => None,
        });
    }

    const fn push(&mut self, form: &'static Form) {
        if self.count == MAX_FORMS {
            self.forms[0] = &Form::Unknown;
        } else {
            self.forms[self.count] = form;
            self.last = [form];
            self.count += 1;
        }
    }
}
