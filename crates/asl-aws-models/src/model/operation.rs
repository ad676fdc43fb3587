//! An operation of a service.

use super::{Member, Service, Shape};
use crate::line::{Field, fields, head};
use crate::names;

/// One call of a service's API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    service: &'static Service,
    line: &'static str,
}

/// Where an operation is served in some regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// What the names of those regions start with. Empty stands for all.
    pub regions: &'static str,
    /// Whether it is for a client that asks for FIPS.
    pub is_fips: bool,
    /// Whether it is for a client that asks for IPv6 too.
    pub is_dual_stack: bool,
    /// The URL, in which `{region}` stands for the region. `None` if those regions have none.
    pub url: Option<&'static str>,
    /// The region to sign for: `{region}`, or the one region of a global service.
    pub signing_region: &'static str,
}

impl Operation {
    pub(super) fn new(service: &'static Service, line: &'static str) -> Self {
        Self { service, line }
    }

    /// The service that has it.
    pub fn service(self) -> &'static Service {
        self.service
    }

    /// Its name in the model, such as `PutItem`.
    pub fn name(self) -> &'static str {
        self.traits().name()
    }

    /// Its name in a `Resource`, such as `putItem`.
    pub fn action(self) -> String {
        names::lower_first(self.name())
    }

    /// The structure of its parameters.
    pub fn input(self) -> Option<Shape> {
        self.input_member().map(Member::shape)
    }

    /// The structure of its reply.
    pub fn output(self) -> Option<Shape> {
        self.output_member().map(Member::shape)
    }

    /// Its input, with the name and namespace that its element has in XML.
    pub fn input_member(self) -> Option<Member> {
        self.side("input")
    }

    /// Its output, with the query protocol's [wrapper](Member::result_wrapper).
    pub fn output_member(self) -> Option<Member> {
        self.side("output")
    }

    /// The errors that its model lists.
    pub fn errors(self) -> impl Iterator<Item = Shape> {
        let places = self.traits().list("errors");
        places.filter_map(move |place| Some(Shape::new(self.service, place.parse().ok()?)))
    }

    /// The HTTP method.
    pub fn method(self) -> &'static str {
        self.traits().get("method").unwrap_or_default()
    }

    /// The path and query, with labels: `/{Bucket}/{Key+}?tagging`.
    pub fn request_uri(self) -> &'static str {
        self.traits().get("requestUri").unwrap_or_default()
    }

    /// The status of a success.
    pub fn response_code(self) -> u16 {
        self.traits().number("responseCode").unwrap_or(200)
    }

    /// What goes before the endpoint's host, with labels: `{AccountId}.`.
    pub fn host_prefix(self) -> Option<&'static str> {
        self.traits().get("hostPrefix")
    }

    /// Its endpoints, of which the first that fits a client applies. There are none if the host
    /// depends on a parameter.
    pub fn endpoints(self) -> impl Iterator<Item = Endpoint> {
        let place = self.traits().number("endpoints").unwrap_or(0);
        let line = self.service.lines().endpoints[place];
        fields(line).skip(1).map(|field| Endpoint {
            regions: field.get("regions").unwrap_or_default(),
            is_fips: field.has("fips"),
            is_dual_stack: field.has("dualStack"),
            url: field.get("url"),
            signing_region: field.get("signingRegion").unwrap_or("{region}"),
        })
    }

    /// Whether its requests are sent without a signature.
    pub fn is_anonymous(self) -> bool {
        let traits = self.traits();
        traits.get("authtype") == Some("none") || traits.get("auth") == Some("noAuth")
    }

    /// Whether the signature leaves the body out.
    pub fn has_unsigned_payload(self) -> bool {
        let traits = self.traits();
        traits.has("unsignedPayload") || traits.get("authtype") == Some("v4-unsigned-body")
    }

    /// Whether a request needs a checksum of its body.
    pub fn requires_checksum(self) -> bool {
        self.traits().has("checksumRequired")
    }

    /// The input's member that chooses the checksum's algorithm. Without one it is `Content-MD5`.
    pub fn checksum_member(self) -> Option<&'static str> {
        self.traits().get("checksumMember")
    }

    /// Whether its request or its reply is a stream of events.
    pub fn has_event_stream(self) -> bool {
        let sides = self.input().into_iter().chain(self.output());
        (sides.flat_map(Shape::members)).any(|member| member.shape().is_event_stream())
    }

    fn side(self, name: &str) -> Option<Member> {
        let field = fields(self.line).skip(1).find(|it| it.name() == name)?;
        Some(Member::new(self.service, field))
    }

    fn traits(self) -> Field {
        head(self.line)
    }
}
