//! The assertions that generated code makes in constants. Each takes alternatives, one for each
//! route that may lead to the state, and panics if none of them holds.

use super::each;
use super::fit::{Mismatch, Reason, mismatch};
use super::form::{Cursor, Form, Step};
use super::message::Message;
use super::spelling::{nearest_field, suggest_variant};

const MAX_LISTED_FIELDS: usize = 24;

/// A path into a type.
#[derive(Clone, Copy)]
pub struct Read {
    pub root: &'static Form,
    /// Each with whether it has to match. One that was tested for need not.
    pub steps: &'static [(Step, bool)],
}

/// Asserts that a path can match. `subject` starts the message, and `snippet` follows the reason.
#[track_caller]
pub const fn reads(subject: &str, snippet: &str, alternatives: &[Read]) {
    let mut last = None;
    each!(read in alternatives => {
        last = miss(read);
        if last.is_none() {
            return;
        }
    });
    if let Some((form, step)) = last {
        let mut message = Message::new(subject);
        let meant = explain_miss(&mut message, form, step);
        message.push(snippet);
        if let Some(meant) = meant {
            message.help("did you mean ").quoted(meant).push("?");
        }
        message.fail();
    }
}

/// Asserts that data can be deserialized as `wanted`.
#[track_caller]
pub const fn fits(
    subject: &str,
    snippet: &str,
    wanted: &'static Form,
    alternatives: &[&'static Form],
) {
    let mut last = None;
    each!(given in alternatives => {
        last = mismatch(given, wanted);
        if last.is_none() {
            return;
        }
    });
    if let Some(mismatch) = &last {
        let mut message = Message::new(subject);
        explain_mismatch(&mut message, mismatch);
        suggest_fix(message.push(snippet), mismatch.reason);
        message.fail();
    }
}

/// No alternatives, and so no assertion, unless one of the routes is possible.
pub const fn only_if<'a, T>(routes: &[bool], alternatives: &'a [T]) -> &'a [T] {
    each!(is_possible in routes => {
        if *is_possible {
            return alternatives;
        }
    });
    &[]
}

/// A type, a path into it, and whether a route takes that to be present or else absent.
pub type Assumption = (&'static Form, &'static [Step], bool);

/// Whether the types allow all of these.
pub const fn can_be(assumptions: &[Assumption]) -> bool {
    each!(assumption in assumptions => {
        let (root, steps, is_present) = *assumption;
        let is_ruled_out = if is_present { Cursor::new(root).follow(steps).is_none() } else { always_has(root, steps) };
        if is_ruled_out {
            return false;
        }
    });
    true
}

const fn always_has(mut form: &'static Form, steps: &[Step]) -> bool {
    each!(step in steps => {
        let (Form::Object(object), Step::Member(name) | Step::Field(name)) = (form, *step) else {
            return false;
        };
        match object.field(name) {
            Some(field) if !field.is_optional => form = field.form,
            _ => return false,
        }
    });
    true
}

const fn miss(read: &Read) -> Option<(&'static Form, Step)> {
    let mut cursor = Cursor::new(read.root);
    each!(step in read.steps => {
        match (cursor.step(step.0), step.1) {
            (Some(next), _) => cursor = next,
            (None, true) => return Some((cursor.form, step.0)),
            (None, false) => return None,
        }
    });
    None
}

/// Gives the field that was probably meant.
const fn explain_miss(
    message: &mut Message,
    form: &'static Form,
    step: Step,
) -> Option<&'static str> {
    let mut form = form.present();
    while let (Form::List(item), Step::Field(_)) = (form, step) {
        form = item.present();
    }
    let (Step::Member(name) | Step::Field(name)) = step else {
        message.form(form).push(" has no such item");
        return None;
    };
    message.form(form).push(" has no field ").quoted(name);
    let Form::Object(object) = form else {
        return None;
    };
    let (listed, unlisted) = match object.fields.split_at_checked(MAX_LISTED_FIELDS) {
        Some(parts) => parts,
        None => object.fields.split_at(object.fields.len()),
    };
    let mut separator = "; it has ";
    each!(field in listed => {
        message.push(separator).quoted(field.names[0]);
        separator = ", ";
    });
    if !unlisted.is_empty() {
        message.push(" and more");
    } else if !listed.is_empty() && !object.flattened.is_empty() {
        message.push(" and what it flattens");
    }
    nearest_field(name, object)
}

const fn explain_mismatch(message: &mut Message, mismatch: &Mismatch) {
    let mut depth = mismatch.depth;
    message.push(if depth == 0 { "it" } else { "`$" });
    while depth > 0 {
        depth -= 1;
        match mismatch.path[depth] {
            Some(name) => message.push(".").push(name),
            None => message.push("[*]"),
        };
        message.push(if depth == 0 { "`" } else { "" });
    }
    match mismatch.reason {
        Reason::Lacks {
            name,
            wanted: owner,
            ..
        } => {
            message
                .push(" lacks ")
                .quoted(name)
                .push(", which ")
                .object(owner)
                .push(" requires");
        }
        Reason::Denies(name, owner) => {
            message
                .push(" has ")
                .quoted(name)
                .push(", which ")
                .object(owner)
                .push(" denies");
        }
        Reason::Differs { given, wanted } => {
            message.push(" is ").form(given).push(", not ").form(wanted);
        }
    }
}

const fn suggest_fix(message: &mut Message, reason: Reason) {
    match reason {
        Reason::Lacks {
            name,
            given,
            wanted,
        } => {
            if let Form::Object(given) = given.present()
                && let Some(written) = nearest_field(name, given)
                && wanted.field(written).is_none()
            {
                message
                    .help("did you mean ")
                    .quoted(name)
                    .push(" for ")
                    .quoted(written)
                    .push("?");
            }
        }
        Reason::Denies(name, wanted) => {
            if let Some(meant) = nearest_field(name, wanted) {
                message.help("did you mean ").quoted(meant).push("?");
            }
        }
        Reason::Differs {
            given: Form::Literal(text),
            wanted,
        } => {
            if let Some(hint) = suggest_variant(text, &[wanted]) {
                message.help(hint.text);
            }
        }
        Reason::Differs { .. } => {}
    }
}
