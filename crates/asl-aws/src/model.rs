//! One operation of a service, as the compiler describes it.
//!
//! The description is JSON text, which costs rustc nothing; `asl-codegen/src/emit/aws` writes it. It
//! is read once, on the operation's first call, into the schemas that the smithy codecs need, and
//! those are kept for the life of the process, as statics would be.

use asl_runtime::Value;
use aws_smithy_schema::protocol::ClientProtocol;
use aws_smithy_schema::traits::{HttpTrait, TimestampFormat};
use aws_smithy_schema::{Schema, ShapeId, ShapeType};

use crate::common::items;

/// Makes a protocol's codec from an operation's description. Generated code names the one that it
/// needs, so that the others are not linked.
pub type Protocol = fn(&'static Value) -> Box<dyn ClientProtocol>;

type Static = &'static Schema<'static>;

pub struct Operation {
    pub description: &'static Value,
    pub protocol: Box<dyn ClientProtocol>,
    pub name: &'static str,
    /// The model's `serviceId`.
    pub service: &'static str,
    /// Whether it follows the rules of optimized integrations, rather than of `aws-sdk:` ones.
    pub is_optimized: bool,
    /// The input, the output, and then every structure within them.
    pub structures: Vec<Structure>,
}

pub struct Structure {
    pub schema: Static,
    pub members: Vec<Member>,
}

/// A member of a structure, or the elements of a list or a map.
pub struct Member {
    pub description: &'static Value,
    /// Its name in a Task's parameters and result.
    pub key: &'static str,
    pub schema: Static,
    pub kind: Kind,
}

pub enum Kind {
    Boolean,
    Integer,
    Float,
    String,
    Blob,
    Timestamp,
    Document,
    List(Box<Member>),
    Map(Box<Member>),
    /// An index into [`Operation::structures`].
    Structure(usize),
}

pub fn string(value: &'static Value) -> &'static str {
    value.as_str().unwrap_or_default()
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

impl Operation {
    pub fn new(protocol: Protocol, description: &str) -> Self {
        let description: &'static Value =
            leak(description.parse().expect("the compiler writes valid JSON"));
        let structures = items(&description["structures"]).iter();
        Self {
            description,
            protocol: protocol(description),
            name: string(&description["name"]),
            service: string(&description["service"]),
            is_optimized: description["optimized"] == true,
            structures: structures.map(Structure::new).collect(),
        }
    }

    pub fn input(&self) -> &Structure {
        &self.structures[0]
    }

    pub fn output(&self) -> &Structure {
        &self.structures[1]
    }

    /// `protocol` is a name in Smithy, such as `restXml`.
    pub fn speaks(&self, protocol: &str) -> bool {
        self.protocol.protocol_id().shape_name() == protocol
    }

    /// Whether it is an optimized integration of this service.
    pub fn is_optimized_for(&self, service: &str) -> bool {
        self.is_optimized && self.service == service
    }
}

impl Structure {
    fn new(description: &'static Value) -> Self {
        let members = items(&description["members"]).iter().enumerate();
        let members: Vec<_> = members.map(|(index, it)| Member::new(it, index)).collect();
        let schemas = Vec::leak(members.iter().map(|member| member.schema).collect());
        let mut schema = Schema::new_struct(id(description), ShapeType::Structure, schemas);
        if let Some(method) = description["method"].as_str() {
            schema = schema.with_http(HttpTrait::new(method, string(&description["uri"]), None));
        }
        if description["unwrapped"] == true {
            schema = schema.with_xml_unwrapped_output();
        }
        Self {
            schema: leak(with_traits(schema, description)),
            members,
        }
    }

    /// The member that is the whole body of the request or the reply.
    pub fn payload(&self) -> Option<&Member> {
        self.members.iter().find(|member| member.is("payload"))
    }
}

impl Member {
    fn new(description: &'static Value, index: usize) -> Self {
        let part = |name: &str, index| Box::new(Self::new(&description[name], index));
        let (kind, shape_type) = match description["type"].as_str() {
            Some("boolean") => (Kind::Boolean, ShapeType::Boolean),
            Some("integer") => (Kind::Integer, ShapeType::Long),
            Some("float") => (Kind::Float, ShapeType::Double),
            Some("blob") => (Kind::Blob, ShapeType::Blob),
            Some("timestamp") => (Kind::Timestamp, ShapeType::Timestamp),
            Some("document") => (Kind::Document, ShapeType::Document),
            Some("list") => (Kind::List(part("element", 0)), ShapeType::List),
            Some("map") => (Kind::Map(part("element", 1)), ShapeType::Map),
            _ => match description["structure"].as_u64().map(usize::try_from) {
                Some(Ok(index)) => (Kind::Structure(index), ShapeType::Structure),
                _ => (Kind::String, ShapeType::String),
            },
        };
        let name = string(&description["name"]);
        let schema = Schema::new_member(id(description), shape_type, name, index);
        let schema = match &kind {
            Kind::List(element) => schema.with_list_member(element.schema),
            Kind::Map(element) => schema.with_map_members(part("mapKey", 0).schema, element.schema),
            _ => schema,
        };
        Self {
            description,
            key: description["key"].as_str().unwrap_or(name),
            schema: leak(with_traits(schema, description)),
            kind,
        }
    }

    pub fn is(&self, flag: &str) -> bool {
        self.description[flag] == true
    }

    /// Its name, and the other spellings that parameters may use.
    pub fn spellings(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.key).chain(items(&self.description["aliases"]).iter().map(string))
    }

    /// Its value among `parameters`. `null` counts as absent.
    pub fn find<'a>(&self, parameters: &'a Value) -> Option<&'a Value> {
        (self.spellings().map(|key| &parameters[key])).find(|value| !value.is_null())
    }
}

fn id(description: &'static Value) -> ShapeId<'static> {
    let name = string(&description["name"]);
    ShapeId::from_parts(name, "", name)
}

fn with_traits(mut schema: Schema<'static>, description: &'static Value) -> Schema<'static> {
    for (name, value) in crate::common::members(description) {
        let text = string(value);
        schema = match (name, text) {
            ("header", _) => schema.with_http_header(text),
            ("headers", _) => schema.with_http_prefix_headers(text),
            ("query", _) => schema.with_http_query(text),
            ("queryMap", _) => schema.with_http_query_params(),
            ("label", _) => schema.with_http_label(),
            ("status", _) => schema.with_http_response_code(),
            ("payload", _) => schema.with_http_payload(),
            ("json", _) => schema.with_media_type("application/json"),
            ("xmlName", _) => schema.with_xml_name(text),
            ("xmlns", _) => schema.with_xml_namespace(text, description["xmlnsPrefix"].as_str()),
            ("attribute", _) => schema.with_xml_attribute(),
            ("flattened", _) => schema.with_xml_flattened(),
            ("format", "iso8601") => schema.with_timestamp_format(TimestampFormat::DateTime),
            ("format", "rfc822") => schema.with_timestamp_format(TimestampFormat::HttpDate),
            ("format", _) => schema.with_timestamp_format(TimestampFormat::EpochSeconds),
            _ => schema,
        };
    }
    schema
}
