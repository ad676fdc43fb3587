//! The list of services, and what all the operations of one have in common.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use super::{Operation, XmlNamespace};
use crate::line::{Field, head};
use crate::names;

static INDEX: &str = include_str!("../../data/services.tsv");
static MODELS: &[u8] = include_bytes!("../../data/models.bin");

static SERVICES: LazyLock<Vec<Service>> = LazyLock::new(|| {
    let service = |line: &'static str| {
        let mut columns = line.split('\t');
        let (id, botocore_name) = (columns.next()?, columns.next()?);
        let mut number = || columns.next()?.parse::<usize>().ok();
        let (offset, length) = (number()?, number()?);
        let error_prefix = names::error_prefix(id);
        Some(Service {
            id,
            botocore_name,
            name: error_prefix.to_ascii_lowercase(),
            error_prefix,
            bytes: offset..offset + length,
            lines: OnceLock::new(),
        })
    };
    INDEX.lines().skip(1).filter_map(service).collect()
});

/// One of AWS's services.
pub struct Service {
    id: &'static str,
    botocore_name: &'static str,
    name: String,
    error_prefix: String,
    bytes: Range<usize>,
    lines: OnceLock<Lines>,
}

pub(super) struct Lines {
    metadata: Field,
    pub endpoints: Vec<&'static str>,
    /// In the order of their names.
    pub operations: Vec<&'static str>,
    pub shapes: Vec<&'static str>,
}

/// How requests and replies are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they have Smithy's names")]
pub enum Protocol {
    AwsJson1_0,
    AwsJson1_1,
    AwsQuery,
    RestJson1,
    RestXml,
    Ec2Query,
    RpcV2Cbor,
}

impl Service {
    /// Every service. Listing them decompresses none.
    pub fn all() -> &'static [Self] {
        &SERVICES
    }

    /// The service with this name in `aws-sdk:SERVICE:action`, such as `sfn`.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|service| service.name == name)
    }

    /// The service that botocore and the AWS CLI call `name`, such as `stepfunctions`.
    pub fn in_botocore(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|it| it.botocore_name == name)
    }

    /// Its name in a `Resource`, such as `dynamodb`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its name in botocore.
    pub fn botocore_name(&self) -> &'static str {
        self.botocore_name
    }

    /// Its `serviceId`, such as `DynamoDB`, which also names its `AWS_ENDPOINT_URL_` variable.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// What the errors of its `aws-sdk:` calls start with, such as `DynamoDb`.
    pub fn error_prefix(&self) -> &str {
        &self.error_prefix
    }

    /// Its protocol. One that has several gives the first that is not CBOR.
    pub fn protocol(&self) -> Protocol {
        let metadata = self.metadata();
        let protocol = |name| match name {
            "json" if metadata.get("jsonVersion") == Some("1.0") => Some(Protocol::AwsJson1_0),
            "json" => Some(Protocol::AwsJson1_1),
            "query" => Some(Protocol::AwsQuery),
            "rest-json" => Some(Protocol::RestJson1),
            "rest-xml" => Some(Protocol::RestXml),
            "ec2" => Some(Protocol::Ec2Query),
            _ => None,
        };
        (metadata.list("protocols").find_map(protocol)).unwrap_or(Protocol::RpcV2Cbor)
    }

    /// Its `apiVersion`, which the query protocol sends.
    pub fn api_version(&self) -> &'static str {
        self.metadata().get("apiVersion").unwrap_or_default()
    }

    /// What comes before the operation in `X-Amz-Target`.
    pub fn target_prefix(&self) -> Option<&'static str> {
        self.metadata().get("targetPrefix")
    }

    /// Its `endpointPrefix`. [`Operation::endpoints`] has whole URLs.
    pub fn endpoint_prefix(&self) -> &'static str {
        self.metadata().get("endpointPrefix").unwrap_or_default()
    }

    /// Its name in a signature's scope.
    pub fn signing_name(&self) -> &'static str {
        (self.metadata().get("signingName")).unwrap_or_else(|| self.endpoint_prefix())
    }

    /// `v4`, `s3`, `s3v4`, `v2` or `bearer`.
    pub fn signature_version(&self) -> &'static str {
        self.metadata().get("signatureVersion").unwrap_or_default()
    }

    /// Whether it left the query protocol, and still sends that protocol's error codes.
    pub fn is_query_compatible(&self) -> bool {
        self.metadata().has("awsQueryCompatible")
    }

    /// The namespace of its XML.
    pub fn xml_namespace(&self) -> Option<XmlNamespace> {
        XmlNamespace::of(self.metadata())
    }

    /// Its operations, in the order of their names.
    pub fn operations(&'static self) -> impl Iterator<Item = Operation> {
        (self.lines().operations.iter()).map(move |line| Operation::new(self, line))
    }

    /// The operation with this name in the model, such as `PutItem`.
    pub fn operation(&'static self, name: &str) -> Option<Operation> {
        let lines = &self.lines().operations;
        let found = lines.binary_search_by_key(&name, |line| head(line).name());
        Some(Operation::new(self, lines[found.ok()?]))
    }

    /// The operation with this name in a `Resource`, such as `putItem`.
    pub fn action(&'static self, action: &str) -> Option<Operation> {
        let raised = self.operation(&names::raise_first(action));
        (raised.or_else(|| self.operation(action))).filter(|it| it.action() == action)
    }

    fn metadata(&self) -> Field {
        self.lines().metadata
    }

    pub(super) fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| {
            let bytes = miniz_oxide::inflate::decompress_to_vec(&MODELS[self.bytes.clone()]);
            let text = String::from_utf8(bytes.expect("the data is DEFLATE"));
            // The services are static, so their text lasts as long as the program anyway.
            let text: &'static str = text.expect("the data is UTF-8").leak();
            let mut lines = text.split('\n');
            let mut section = || -> Vec<_> {
                let lines = lines.by_ref();
                lines.take_while(|line| !line.is_empty()).collect()
            };
            Lines {
                metadata: head(section()[0]),
                endpoints: section(),
                operations: section(),
                shapes: section(),
            }
        })
    }
}

impl PartialEq for Service {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Service {}

impl Hash for Service {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}
