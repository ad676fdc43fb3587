//! The JSON that a type or a template stands for, and paths into it.

use super::warning::Hint;
use super::{each, is_among};

#[derive(Debug)]
pub enum Form {
    Unknown,
    Null,
    Bool,
    Integer,
    Number,
    /// A number that is not whole.
    Fraction,
    String,
    /// Exactly this string.
    Literal(&'static str),
    /// The string that names a variant of an enum.
    Label(Label),
    /// This or `null`. A field that is read as one may also be absent.
    Optional(&'static Self),
    List(&'static Self),
    Tuple(&'static [&'static Self]),
    /// An object with any keys.
    Map(&'static Self),
    Object(Object),
    /// With the name of the enum, if it is one.
    OneOf(&'static str, &'static [&'static Self]),
    /// What the name of a type without the derive suggests, as `Vec<_>` suggests a list. Only
    /// warnings go by it: to an assertion it is `Unknown`.
    Guess(&'static Self),
    /// In a `Guess`, the type that lacks the derive.
    Opaque(Opaque),
}

#[derive(Debug)]
pub struct Label {
    /// Its name, and then its aliases.
    pub names: &'static [&'static str],
    /// For what looks like a misspelling of it.
    pub suggestion: Hint,
    /// For what looks like no variant of its enum.
    pub all_names: Hint,
}

#[derive(Debug)]
pub struct Opaque {
    /// As it was written.
    pub name: &'static str,
    /// Whether it implements `FromStr`, and so is hardly a struct of the user's.
    pub is_text: bool,
    pub advice: Hint,
}

#[derive(Debug)]
pub struct Object {
    /// The name of the Rust type. Empty for a template.
    pub name: &'static str,
    pub fields: &'static [Field],
    /// The flattened types, which supply or take the other members.
    pub flattened: &'static [&'static Form],
    pub denies_others: bool,
}

#[derive(Debug)]
pub struct Field {
    /// Its name, and then its aliases.
    pub names: &'static [&'static str],
    pub form: &'static Form,
    pub is_optional: bool,
    /// For what looks like a misspelling of it.
    pub(super) suggestion: Option<Hint>,
    /// Says that it may have no value.
    pub(super) absence: Option<Hint>,
}

#[derive(Clone, Copy)]
pub enum Step {
    Member(&'static str),
    Index(usize),
    /// Any item of an array, or value of an object.
    Each,
    /// JSONata's member, which is also looked for in each item of an array.
    Field(&'static str),
    /// JSONata's predicate, with its index if it is one. A value that is no array counts as one item.
    Pick(Option<usize>),
}

/// A place on a path.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub form: &'static Form,
    /// Whether JSONata may have gathered several of `form` into an array.
    is_sequence: bool,
}

impl Form {
    pub const fn object(fields: &'static [Field], flattened: &'static [&'static Self]) -> Self {
        Self::Object(Object {
            name: "",
            fields,
            flattened,
            denies_others: false,
        })
    }

    /// The part at the end of `steps`. Unknown if there is none, which `reads` reports.
    pub const fn at(&'static self, steps: &[Step]) -> &'static Self {
        match Cursor::new(self).follow(steps) {
            Some(cursor) if !cursor.is_sequence => cursor.form,
            _ => &Self::Unknown,
        }
    }

    /// `guess`, if this is the form of a type without the derive.
    pub const fn or_guess(&'static self, guess: &'static Self) -> &'static Self {
        match self {
            Self::Guess(Self::Unknown) => guess,
            _ => self,
        }
    }

    /// The strings that it stands for, if it is a `Literal` or a `Label`.
    pub(crate) const fn strings(&self) -> &[&'static str] {
        match self {
            Self::Literal(text) => std::slice::from_ref(text),
            Self::Label(label) => label.names,
            _ => &[],
        }
    }

    /// Whether it is an `Option`.
    pub(super) const fn is_nullable(&self) -> bool {
        matches!(self, Self::Optional(_) | Self::Guess(Self::Optional(_)))
    }

    /// What it is known to hold if it is not `null`.
    pub(super) const fn present(&'static self) -> &'static Self {
        match self {
            Self::Optional(inner) => inner.present(),
            Self::Guess(_) => &Self::Unknown,
            _ => self,
        }
    }
}

impl Object {
    pub(super) const fn field(&self, name: &str) -> Option<&'static Field> {
        let name = name.as_bytes();
        each!(field in self.fields => {
            if is_among(name, field.names) {
                return Some(field);
            }
        });
        None
    }
}

impl Field {
    pub const fn new(
        names: &'static [&'static str],
        form: &'static Form,
        is_optional: bool,
    ) -> Self {
        Self {
            names,
            form,
            is_optional,
            suggestion: None,
            absence: None,
        }
    }

    #[must_use]
    pub const fn with_suggestion(mut self, hint: Hint) -> Self {
        self.suggestion = Some(hint);
        self
    }

    #[must_use]
    pub const fn with_absence(mut self, hint: Hint) -> Self {
        self.absence = Some(hint);
        self
    }

    /// Whether deserializing can do without it. An unknown type may be an `Option`.
    pub(super) const fn may_be_omitted(&self) -> bool {
        self.is_optional
            || matches!(
                self.form,
                Form::Optional(_) | Form::Unknown | Form::Guess(_)
            )
    }
}

impl Cursor {
    pub const fn new(form: &'static Form) -> Self {
        Self {
            form,
            is_sequence: false,
        }
    }

    /// `None` if one of the steps cannot match.
    pub const fn follow(mut self, steps: &[Step]) -> Option<Self> {
        each!(step in steps => {
            match self.step(*step) {
                Some(next) => self = next,
                None => return None,
            }
        });
        Some(self)
    }

    /// `None` if the step cannot match.
    pub const fn step(self, step: Step) -> Option<Self> {
        let form = match (self.form.present(), step) {
            (Form::OneOf(_, variants), _) => return self.step_any(variants, step),
            (Form::Object(object), Step::Member(name) | Step::Field(name)) => {
                match object.field(name) {
                    Some(field) => field.form,
                    None => return self.step_any(object.flattened, step),
                }
            }
            (Form::Map(part), Step::Member(_) | Step::Field(_))
            | (Form::List(part), Step::Index(_) | Step::Each) => part,
            (Form::List(item), Step::Field(_)) => return Self::several(item).step(step),
            (Form::List(item), Step::Pick(index)) => {
                let may_flatten = matches!(item.present(), Form::List(_) | Form::Tuple(_));
                if index.is_none() || may_flatten {
                    return Some(Self::several(item));
                }
                item
            }
            (Form::Tuple(items), Step::Index(index)) if index < items.len() => items[index],
            (Form::Tuple(items), Step::Pick(Some(index)))
                if index < items.len() && !self.is_sequence =>
            {
                items[index]
            }
            (Form::Unknown, _)
            | (Form::Tuple(_), Step::Field(_) | Step::Pick(_) | Step::Each)
            // A filter tests a map as a whole, and a distributed Map pairs its values with their keys.
            | (Form::Object(_) | Form::Map(_), Step::Each) => &Form::Unknown,
            (form, Step::Pick(_)) => form,
            _ => return None,
        };
        Some(Self { form, ..self })
    }

    const fn several(form: &'static Form) -> Self {
        Self {
            form,
            is_sequence: true,
        }
    }

    /// If more than one of `forms` matches, what lies there is unknown.
    const fn step_any(self, forms: &[&'static Form], step: Step) -> Option<Self> {
        let mut found = None;
        each!(form in forms => {
            if let Some(next) = (Self { form, ..self }).step(step) {
                if found.is_some() {
                    return Some(Self::new(&Form::Unknown));
                }
                found = Some(next);
            }
        });
        found
    }
}
