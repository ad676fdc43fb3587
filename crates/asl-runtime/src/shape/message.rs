//! Text put together in a constant, where nothing can be allocated or formatted.

use std::fmt;

use super::each;
use super::form::{Form, Object};

const CAPACITY: usize = 4096;

/// What does not fit is cut off.
pub(super) struct Message {
    bytes: [u8; CAPACITY],
    length: usize,
}

impl Message {
    pub const fn new(text: &str) -> Self {
        let mut message = Self {
            bytes: [0; CAPACITY],
            length: 0,
        };
        message.push(text);
        message
    }

    pub const fn push(&mut self, text: &str) -> &mut Self {
        let (text, _) = text.split_at(text.floor_char_boundary(CAPACITY - self.length));
        let (_, free) = self.bytes.split_at_mut(self.length);
        free.split_at_mut(text.len())
            .0
            .copy_from_slice(text.as_bytes());
        self.length += text.len();
        self
    }

    pub const fn quoted(&mut self, name: &str) -> &mut Self {
        self.push("`").push(name).push("`")
    }

    /// Starts a line of advice.
    pub const fn help(&mut self, text: &str) -> &mut Self {
        self.push("\n= help: ").push(text)
    }

    pub const fn object(&mut self, object: &Object) -> &mut Self {
        if object.name.is_empty() {
            self.push("an object")
        } else {
            self.quoted(object.name)
        }
    }

    pub const fn form(&mut self, form: &Form) -> &mut Self {
        match form {
            Form::Unknown | Form::Guess(_) | Form::Opaque(_) => self.push("any value"),
            Form::Null => self.push("null"),
            Form::Bool => self.push("a Boolean"),
            Form::Integer => self.push("an integer"),
            Form::Number => self.push("a number"),
            Form::Fraction => self.push("a fraction"),
            Form::String => self.push("a string"),
            Form::Literal(_) | Form::Label(_) => self.push("\"").push(form.strings()[0]).push("\""),
            Form::Optional(inner) => self.form(inner),
            Form::List(_) => self.push("an array"),
            Form::Tuple(_) => self.push("an array of fixed length"),
            Form::Map(_) => self.push("an object"),
            Form::Object(object) => self.object(object),
            Form::OneOf(name, _) if !name.is_empty() => self.push("any variant of ").quoted(name),
            Form::OneOf(_, forms) => {
                let mut separator = "";
                each!(form in *forms => {
                    self.push(separator).form(form);
                    separator = " or ";
                });
                self
            }
        }
    }

    #[track_caller]
    pub const fn fail(&self) -> ! {
        panic!("{}", self.text())
    }

    const fn text(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(Message::new("").form(self).text())
    }
}
