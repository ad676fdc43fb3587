//! What an `ItemReader` asks for.

use asl_value::Value;

use crate::common::{Result, optional_string, string};
use crate::csv::Header;
use crate::store::Location;

pub(super) struct Config {
    pub location: Location,
    pub version_id: Option<String>,
    pub source: Source,
}

/// What `location` names.
pub(super) enum Source {
    Object(Format),
    /// A prefix, whose objects are the items.
    Listing,
    /// A prefix, whose objects hold the items.
    Flattened(Format),
    AthenaManifest(Format),
    InventoryManifest,
}

#[derive(Clone)]
pub(super) enum Format {
    Json {
        pointer: String,
    },
    Lines,
    Csv {
        /// Absent if the definition does not say.
        delimiter: Option<u8>,
        /// Absent if the first row holds it.
        header: Option<Header>,
    },
    #[cfg(feature = "parquet")]
    Parquet,
}

impl Config {
    pub fn new(request: &Value) -> Result<Self> {
        let (parameters, config) = (&request["Parameters"], &request["ReaderConfig"]);
        let resource = string(request, "Resource")?;
        let (key, source) = match resource.rsplit(':').next() {
            Some("getObject") => {
                let source = match (
                    config["ManifestType"].as_str(),
                    config["InputType"].as_str(),
                ) {
                    (Some("ATHENA_DATA"), _) => Source::AthenaManifest(Format::new(config)?),
                    (Some("S3_INVENTORY"), _) | (_, Some("MANIFEST")) => Source::InventoryManifest,
                    _ => Source::Object(Format::new(config)?),
                };
                (string(parameters, "Key")?, source)
            }
            Some("listObjectsV2") => {
                let source = match config["Transformation"].as_str() {
                    Some("LOAD_AND_FLATTEN") => Source::Flattened(Format::new(config)?),
                    _ => Source::Listing,
                };
                (optional_string(parameters, "Prefix")?.unwrap_or(""), source)
            }
            _ => {
                return Err(format!(
                    "cannot read items from {resource}; use `s3:getObject` or `s3:listObjectsV2`"
                ));
            }
        };
        Ok(Self {
            location: Location::new(string(parameters, "Bucket")?, key),
            version_id: optional_string(parameters, "VersionId")?.map(str::to_owned),
            source,
        })
    }
}

impl Format {
    fn new(config: &Value) -> Result<Self> {
        match string(config, "InputType")? {
            "JSON" => {
                let pointer = optional_string(config, "ItemsPointer")?.unwrap_or("");
                if !pointer.is_empty() && !pointer.starts_with('/') {
                    return Err(format!(
                        "the `ItemsPointer` {pointer:?} must start with `/`"
                    ));
                }
                Ok(Self::Json {
                    pointer: pointer.into(),
                })
            }
            "JSONL" => Ok(Self::Lines),
            "CSV" => Ok(Self::Csv {
                delimiter: delimiter(config)?,
                header: given_header(config)?,
            }),
            "PARQUET" => Self::parquet(),
            other => Err(format!("cannot read objects of the `InputType` {other}")),
        }
    }

    #[cfg_attr(
        feature = "parquet",
        expect(clippy::unnecessary_wraps, reason = "it fails without the feature")
    )]
    pub fn parquet() -> Result<Self> {
        #[cfg(feature = "parquet")]
        return Ok(Self::Parquet);
        #[cfg(not(feature = "parquet"))]
        Err("reading Parquet needs the `parquet` feature of `asl-runtime`".into())
    }
}

fn delimiter(config: &Value) -> Result<Option<u8>> {
    let byte = |name| match name {
        "COMMA" => Ok(b','),
        "PIPE" => Ok(b'|'),
        "SEMICOLON" => Ok(b';'),
        "SPACE" => Ok(b' '),
        "TAB" => Ok(b'\t'),
        other => Err(format!("{other} is not a `CSVDelimiter`")),
    };
    optional_string(config, "CSVDelimiter")?
        .map(byte)
        .transpose()
}

fn given_header(config: &Value) -> Result<Option<Header>> {
    if config["CSVHeaderLocation"].as_str() != Some("GIVEN") {
        return Ok(None);
    }
    let names = config["CSVHeaders"].as_array();
    let names: Option<Vec<_>> = names.and_then(|names| names.iter().map(Value::as_str).collect());
    Header::new(names.ok_or("`CSVHeaders` must be an array of strings")?).map(Some)
}
