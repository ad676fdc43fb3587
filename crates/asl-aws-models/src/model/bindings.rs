//! How a value is written in a request or a reply.

use crate::line::Field;

/// The traits that either a member or its shape may have.
#[derive(Clone, Copy, Debug)]
pub struct Bindings {
    member: Field,
    shape: Field,
}

/// The part of an HTTP message that holds a member, other than the body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// A label of the path.
    Uri,
    /// A parameter of the query, or many if the member is a map.
    Query,
    /// One header.
    Header,
    /// The headers that start with the member's location name.
    PrefixHeaders,
    /// The status of the reply.
    StatusCode,
}

/// How a timestamp is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimestampFormat {
    /// ISO 8601.
    DateTime,
    /// RFC 822.
    HttpDate,
    /// Seconds since 1970.
    EpochSeconds,
}

/// An `xmlns` attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct XmlNamespace {
    /// Its value.
    pub uri: &'static str,
    /// What follows `xmlns:`.
    pub prefix: Option<&'static str>,
}

impl XmlNamespace {
    pub(super) fn of(field: Field) -> Option<Self> {
        Some(Self {
            uri: field.get("xmlns")?,
            prefix: field.get("xmlnsPrefix"),
        })
    }
}

impl Bindings {
    pub(super) fn new(member: Field, shape: Field) -> Self {
        Self { member, shape }
    }

    /// Where it goes, if not in the body.
    pub fn location(self) -> Option<Location> {
        match self.get("location")? {
            "uri" => Some(Location::Uri),
            "querystring" => Some(Location::Query),
            "header" => Some(Location::Header),
            "headers" => Some(Location::PrefixHeaders),
            "statusCode" => Some(Location::StatusCode),
            _ => None,
        }
    }

    /// Its name on the wire, if that is not the member's.
    pub fn location_name(self) -> Option<&'static str> {
        self.get("locationName")
    }

    /// The format of a timestamp, if not the protocol's own.
    pub fn timestamp_format(self) -> Option<TimestampFormat> {
        match self.get("timestampFormat")? {
            "iso8601" => Some(TimestampFormat::DateTime),
            "rfc822" => Some(TimestampFormat::HttpDate),
            "unixTimestamp" => Some(TimestampFormat::EpochSeconds),
            _ => None,
        }
    }

    /// The namespace that its element declares.
    pub fn xml_namespace(self) -> Option<XmlNamespace> {
        XmlNamespace::of(self.member).or_else(|| XmlNamespace::of(self.shape))
    }

    /// Whether it is an attribute of its parent's element.
    pub fn is_xml_attribute(self) -> bool {
        self.get("xmlAttribute").is_some()
    }

    /// Whether the items of a list or a map have no element around them.
    pub fn is_flattened(self) -> bool {
        self.get("flattened").is_some()
    }

    /// Whether a blob may be of any length.
    pub fn is_streaming(self) -> bool {
        self.get("streaming").is_some()
    }

    /// Whether a string holds JSON, which a header carries as base64.
    pub fn is_json_text(self) -> bool {
        self.get("jsonvalue").is_some()
    }

    fn get(self, key: &str) -> Option<&'static str> {
        self.member.get(key).or_else(|| self.shape.get(key))
    }
}
