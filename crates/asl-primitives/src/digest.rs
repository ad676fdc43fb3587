//! The hashes of `States.Hash` and `$hash`.

use std::fmt::Write;

use sha2::Digest;

/// The lower-case hex digest of `data`, if `algorithm` is one of ASL's five.
pub fn hex(algorithm: &str, data: &[u8]) -> Option<String> {
    Some(match algorithm {
        "MD5" => encode(&md5::Md5::digest(data)),
        "SHA-1" => encode(&sha1::Sha1::digest(data)),
        "SHA-256" => encode(&sha2::Sha256::digest(data)),
        "SHA-384" => encode(&sha2::Sha384::digest(data)),
        "SHA-512" => encode(&sha2::Sha512::digest(data)),
        _ => return None,
    })
}

fn encode(digest: &[u8]) -> String {
    digest.iter().fold(String::new(), |mut text, byte| {
        _ = write!(text, "{byte:02x}");
        text
    })
}
