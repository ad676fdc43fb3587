//! The types of a service's parameters, replies and errors.

use super::{Bindings, Service};
use crate::line::{Field, fields, head};

/// A named type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    service: &'static Service,
    place: usize,
}

/// What a shape is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they have Smithy's names")]
pub enum Kind {
    Structure,
    Union,
    Document,
    List { item: Member },
    Map { key: Member, value: Member },
    String,
    Blob,
    Boolean,
    Integer,
    Long,
    Float,
    Double,
    Timestamp,
}

/// A member of a structure or a union, the item of a list, or the key or the value of a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    service: &'static Service,
    field: Field,
}

impl Shape {
    pub(super) fn new(service: &'static Service, place: usize) -> Self {
        Self { service, place }
    }

    /// Its name in the model, which no other shape of its service has.
    pub fn name(self) -> &'static str {
        self.traits().name()
    }

    /// What it is.
    pub fn kind(self) -> Kind {
        let traits = self.traits();
        let mut parts = self.parts();
        match (traits.get("type"), parts.next(), parts.next()) {
            (Some("structure"), ..) if traits.has("document") => Kind::Document,
            (Some("structure"), ..) if traits.has("union") => Kind::Union,
            (Some("structure"), ..) => Kind::Structure,
            (Some("list"), Some(item), _) => Kind::List { item },
            (Some("map"), Some(key), Some(value)) => Kind::Map { key, value },
            (Some("string"), ..) => Kind::String,
            (Some("blob"), ..) => Kind::Blob,
            (Some("boolean"), ..) => Kind::Boolean,
            (Some("integer"), ..) => Kind::Integer,
            (Some("long"), ..) => Kind::Long,
            (Some("float"), ..) => Kind::Float,
            (Some("double"), ..) => Kind::Double,
            (Some("timestamp"), ..) => Kind::Timestamp,
            _ => Kind::Document,
        }
    }

    /// The members of a structure or a union, in the model's order.
    pub fn members(self) -> impl Iterator<Item = Member> {
        let is_structure = self.traits().get("type") == Some("structure");
        self.parts().take_while(move |_| is_structure)
    }

    /// The member with this name in the model.
    pub fn member(self, name: &str) -> Option<Member> {
        self.members().find(|member| member.name() == name)
    }

    /// The values of an enumeration. Any other shape has none.
    pub fn values(self) -> impl Iterator<Item = &'static str> {
        let is_string = self.traits().get("type") == Some("string");
        let values = fields(self.line()).skip(1).map(Field::text);
        values.take_while(move |_| is_string)
    }

    /// How it is written wherever a member does not say otherwise.
    pub fn bindings(self) -> Bindings {
        Bindings::new(self.traits(), self.traits())
    }

    /// Whether a list or a map may hold nulls.
    pub fn is_sparse(self) -> bool {
        self.traits().has("sparse")
    }

    /// Whether it should be kept out of logs.
    pub fn is_sensitive(self) -> bool {
        self.traits().has("sensitive")
    }

    /// Whether it is a stream of events.
    pub fn is_event_stream(self) -> bool {
        self.traits().has("eventstream")
    }

    /// The code of an error on the wire: `NotFound` for SNS's `NotFoundException`.
    pub fn error_code(self) -> &'static str {
        self.traits().get("code").unwrap_or_else(|| self.name())
    }

    /// The HTTP status of an error, if the model gives it.
    pub fn error_status(self) -> Option<u16> {
        self.traits().number("status")
    }

    pub(super) fn is_error(self) -> bool {
        self.traits().has("exception")
    }

    fn parts(self) -> impl Iterator<Item = Member> {
        (fields(self.line()).skip(1)).map(move |field| Member::new(self.service, field))
    }

    fn line(self) -> &'static str {
        self.service.lines().shapes[self.place]
    }

    fn traits(self) -> Field {
        head(self.line())
    }
}

impl Service {
    /// The errors of all its operations, and those that the model gives to none.
    pub fn errors(&'static self) -> impl Iterator<Item = Shape> {
        let shapes = (0..self.lines().shapes.len()).map(move |place| Shape::new(self, place));
        shapes.filter(|shape| shape.is_error())
    }
}

impl Member {
    pub(super) fn new(service: &'static Service, field: Field) -> Self {
        Self { service, field }
    }

    /// Its name in the model. [`Family::member_name`](crate::Family::member_name) gives a Task's.
    pub fn name(self) -> &'static str {
        self.field.name()
    }

    /// Its type.
    pub fn shape(self) -> Shape {
        Shape::new(self.service, self.field.number("shape").unwrap_or(0))
    }

    /// Whether the model requires it.
    pub fn is_required(self) -> bool {
        self.field.has("required")
    }

    /// Whether the client makes up a value if there is none.
    pub fn is_idempotency_token(self) -> bool {
        self.field.has("idempotencyToken")
    }

    /// Whether it alone is the HTTP body.
    pub fn is_payload(self) -> bool {
        self.field.has("payload")
    }

    /// Whether it fills a label of the operation's host prefix.
    pub fn is_host_label(self) -> bool {
        self.field.has("hostLabel")
    }

    /// The parameter of the service's endpoint rules that it fills, such as `Bucket`.
    pub fn context_parameter(self) -> Option<&'static str> {
        self.field.get("contextParam")
    }

    /// The element around an operation's output in the query protocol.
    pub fn result_wrapper(self) -> Option<&'static str> {
        self.field.get("resultWrapper")
    }

    /// How it is written, by its own traits or else by its shape's.
    pub fn bindings(self) -> Bindings {
        Bindings::new(self.field, self.shape().traits())
    }
}
