//! Describes the structures that an operation's input and output reach, with only the traits that
//! its protocol uses.

use std::collections::{BTreeMap, HashMap};

use asl_aws_models::{
    Call, Family, Kind, Location, Member, Protocol, Shape, TimestampFormat, XmlNamespace,
};
use serde_json::Value;

/// An object without the members that are `null` or `false`. It is sorted here, so that the output
/// does not depend on the features of `serde_json`.
#[derive(Default)]
pub struct Description(BTreeMap<&'static str, Value>);

impl Description {
    pub fn with(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        match value.into() {
            Value::Null | Value::Bool(false) => {}
            value => _ = self.0.insert(key, value),
        }
        self
    }

    fn with_namespace(self, namespace: Option<XmlNamespace>) -> Self {
        self.with("xmlns", namespace.map(|it| it.uri))
            .with("xmlnsPrefix", namespace.and_then(|it| it.prefix))
    }
}

impl From<Description> for Value {
    fn from(description: Description) -> Self {
        description.0.into_iter().collect()
    }
}

struct Shapes {
    family: Family,
    protocol: Protocol,
    /// The structures that members refer to, in the order in which they were found.
    found: Vec<Shape>,
    indices: HashMap<Shape, usize>,
}

/// The input, the output, and then every structure within them.
pub fn structures(call: Call) -> Vec<Value> {
    let operation = call.operation;
    let mut shapes = Shapes {
        family: call.family(),
        protocol: operation.service().protocol(),
        found: Vec::new(),
        indices: HashMap::new(),
    };
    let mut input = shapes.structure(operation.input(), true);
    if shapes.is_rest() {
        input = (input.with("method", operation.method())).with("uri", operation.request_uri());
    }
    if let Some(root) = operation.input_member().filter(|_| shapes.is_xml()) {
        let bindings = root.bindings();
        let name = bindings.location_name().unwrap_or(root.shape().name());
        input = (input.with("name", name)).with_namespace(bindings.xml_namespace());
    }
    // The one reply of S3 whose root element is its only member.
    let is_unwrapped =
        (operation.service().name(), operation.name()) == ("s3", "GetBucketLocation");
    let output = (shapes.structure(operation.output(), true)).with("unwrapped", is_unwrapped);
    let mut structures = vec![input.into(), output.into()];
    while let Some(&shape) = shapes.found.get(structures.len() - 2) {
        structures.push(shapes.structure(Some(shape), false).into());
    }
    structures
}

impl Shapes {
    fn is_rest(&self) -> bool {
        matches!(self.protocol, Protocol::RestJson1 | Protocol::RestXml)
    }

    fn is_xml(&self) -> bool {
        matches!(self.protocol, Protocol::AwsQuery | Protocol::RestXml)
    }

    /// Only the members of the input and the output themselves can lie outside the body.
    fn structure(&mut self, shape: Option<Shape>, is_top: bool) -> Description {
        let members = shape.into_iter().flat_map(Shape::members);
        let members: Vec<_> = members.map(|it| self.member(it, is_top)).collect();
        Description::default().with("members", members)
    }

    fn member(&mut self, member: Member, is_top: bool) -> Description {
        let bindings = member.bindings();
        let is_bound = is_top && self.is_rest();
        let location = bindings.location().filter(|_| is_bound);
        let wire_name = bindings.location_name().unwrap_or(member.name());
        let name = match (location, member.shape().kind()) {
            // The items of a flattened list stand in its place, under their own name if they have one.
            (None, Kind::List { item }) if self.is_xml() && bindings.is_flattened() => {
                item.bindings().location_name().unwrap_or(wire_name)
            }
            (None | Some(Location::Uri), _) => wire_name,
            _ => member.name(),
        };
        let key = self.family.member_name(member.name());
        let aliases = [member.name().into(), Family::Sdk.member_name(member.name())];
        let aliases = (aliases.into_iter())
            .filter(|alias| *alias != key && self.family.accepts(member.name(), alias));
        let aliases: Vec<String> = aliases.collect();
        let is_payload = is_bound && member.is_payload();
        let root_name = bindings.location_name().unwrap_or(member.shape().name());
        let description = (self.typed(member, name))
            .with("key", (key != name).then_some(key))
            .with("aliases", (!aliases.is_empty()).then_some(aliases))
            .with("token", is_top && member.is_idempotency_token())
            .with(
                "hostLabel",
                (is_top && member.is_host_label()).then(|| member.name()),
            )
            .with("payload", is_payload)
            .with(
                "xmlName",
                (is_payload && self.is_xml()).then_some(root_name),
            );
        let is_map = matches!(member.shape().kind(), Kind::Map { .. });
        match location {
            None => description,
            Some(Location::Uri) => description.with("label", true),
            Some(Location::Query) if is_map => description.with("queryMap", true),
            Some(Location::Query) => description.with("query", wire_name),
            Some(Location::Header) => {
                (description.with("header", wire_name)).with("json", bindings.is_json_text())
            }
            Some(Location::PrefixHeaders) => {
                description.with("headers", bindings.location_name().unwrap_or_default())
            }
            Some(Location::StatusCode) => description.with("status", true),
        }
    }

    /// The item of a list, or the key or the value of a map.
    fn part(&mut self, part: Member) -> Description {
        let xml_name = part.bindings().location_name().filter(|_| self.is_xml());
        self.typed(part, part.name()).with("xmlName", xml_name)
    }

    /// One without a `type` is a structure if it has `structure`, and otherwise a string.
    fn typed(&mut self, member: Member, name: &str) -> Description {
        let (shape, bindings) = (member.shape(), member.bindings());
        let mut description = Description::default().with("name", name);
        if self.is_xml() {
            description = description
                .with("attribute", bindings.is_xml_attribute())
                .with("flattened", bindings.is_flattened())
                .with_namespace(bindings.xml_namespace());
        }
        match shape.kind() {
            Kind::String => description,
            Kind::Structure | Kind::Union => description.with("structure", self.index(shape)),
            Kind::List { item } => {
                (description.with("type", "list")).with("element", self.part(item))
            }
            Kind::Map { key, value } => description
                .with("type", "map")
                .with("mapKey", self.part(key))
                .with("element", self.part(value)),
            Kind::Blob => description.with("type", "blob"),
            Kind::Boolean => description.with("type", "boolean"),
            Kind::Document => description.with("type", "document"),
            Kind::Integer | Kind::Long => description.with("type", "integer"),
            Kind::Float | Kind::Double => description.with("type", "float"),
            Kind::Timestamp => {
                let format = bindings.timestamp_format().map(|format| match format {
                    TimestampFormat::DateTime => "iso8601",
                    TimestampFormat::HttpDate => "rfc822",
                    TimestampFormat::EpochSeconds => "unixTimestamp",
                });
                description.with("type", "timestamp").with("format", format)
            }
        }
    }

    fn index(&mut self, shape: Shape) -> usize {
        *self.indices.entry(shape).or_insert_with(|| {
            self.found.push(shape);
            self.found.len() + 1
        })
    }
}
