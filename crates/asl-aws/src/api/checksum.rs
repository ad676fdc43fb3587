//! The checksum of a request's body, which S3 asks for.

use aws_smithy_runtime_api::http::Request;
use aws_smithy_types::base64;
use aws_smithy_types::checksum_config::RequestChecksumCalculation;
use aws_types::SdkConfig;
use crc::{CRC_32_ISCSI, CRC_32_ISO_HDLC, CRC_64_NVME, Crc};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use crate::model::Operation;

/// Adds the checksum that the parameters name, or else CRC32 as the SDKs do, unless the parameters
/// have one.
pub fn add(operation: &Operation, config: &SdkConfig, request: &mut Request) -> Result<(), String> {
    let description = operation.description;
    let header = description["checksumHeader"].as_str();
    let chosen = header.and_then(|header| request.headers().get(header));
    let is_on_demand =
        config.request_checksum_calculation() == Some(RequestChecksumCalculation::WhenRequired);
    let is_wanted = chosen.is_some()
        || description["checksumRequired"] == true
        || (header.is_some() && !is_on_demand);
    let mut names = request.headers().iter().map(|(name, _)| name);
    if !is_wanted || names.any(|name| name.starts_with("x-amz-checksum-")) {
        return Ok(());
    }
    drop(names);
    let algorithm = chosen.unwrap_or("CRC32").to_ascii_uppercase();
    let checksum =
        checksum(&algorithm, request.body().bytes().unwrap_or_default()).ok_or_else(|| {
            format!("a checksum of the kind `{algorithm}` must be given among the parameters")
        })?;
    let name = format!("x-amz-checksum-{}", algorithm.to_ascii_lowercase());
    request.headers_mut().insert(name, checksum);
    if let Some(header) = header {
        request
            .headers_mut()
            .insert(header.to_ascii_lowercase(), algorithm);
    }
    Ok(())
}

fn checksum(algorithm: &str, body: &[u8]) -> Option<String> {
    let crc_32 = |kind| base64::encode(Crc::<u32>::new(kind).checksum(body).to_be_bytes());
    Some(match algorithm {
        "CRC32" => crc_32(&CRC_32_ISO_HDLC),
        "CRC32C" => crc_32(&CRC_32_ISCSI),
        "CRC64NVME" => base64::encode(Crc::<u64>::new(&CRC_64_NVME).checksum(body).to_be_bytes()),
        "SHA1" => base64::encode(Sha1::digest(body)),
        "SHA256" => base64::encode(Sha256::digest(body)),
        "SHA512" => base64::encode(Sha512::digest(body)),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The catalogue of CRCs gives each one's value for these nine digits.
    #[test]
    fn crcs_have_their_check_values() {
        let of = |algorithm| base64::decode(checksum(algorithm, b"123456789").unwrap()).unwrap();
        assert_eq!(of("CRC32"), 0xcbf4_3926_u32.to_be_bytes());
        assert_eq!(of("CRC32C"), 0xe306_9283_u32.to_be_bytes());
        assert_eq!(of("CRC64NVME"), 0xae8b_1486_0a79_9888_u64.to_be_bytes());
    }
}
