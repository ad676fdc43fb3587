//! Signs a request with `aws-sigv4`.

use std::time::SystemTime;

use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningParams,
    SigningSettings, UriPathNormalizationMode,
};
use aws_sigv4::sign::v4;
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::identity::Identity;
use aws_smithy_runtime_api::http::Request;

/// What a signature is valid for.
pub struct Scope<'a> {
    pub service: &'a str,
    /// `None` for all regions, which needs Signature Version 4A.
    pub region: Option<&'a str>,
}

pub fn sign(
    request: &mut Request,
    identity: &Identity,
    scope: &Scope<'_>,
    time: SystemTime,
) -> Result<(), BoxError> {
    let mut settings = SigningSettings::default();
    if scope.service == "s3" {
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
    }
    let parameters: SigningParams<'_> = match scope.region {
        Some(region) => (v4::SigningParams::builder())
            .identity(identity)
            .name(scope.service)
            .region(region)
            .time(time)
            .settings(settings)
            .build()?
            .into(),
        #[cfg(feature = "sigv4a")]
        None => (aws_sigv4::sign::v4a::SigningParams::builder())
            .identity(identity)
            .name(scope.service)
            .region_set("*")
            .time(time)
            .settings(settings)
            .build()?
            .into(),
        #[cfg(not(feature = "sigv4a"))]
        None => return Err("this service needs the feature `sigv4a` of `asl-aws`".into()),
    };
    let body = SignableBody::Bytes(request.body().bytes().unwrap_or_default());
    let headers = request.headers().iter();
    let signable = SignableRequest::new(request.method(), request.uri(), headers, body)?;
    let (instructions, _) = aws_sigv4::http_request::sign(signable, &parameters)?.into_parts();
    for header in instructions.into_parts().0 {
        let mut value = http::HeaderValue::from_str(header.value())?;
        value.set_sensitive(header.sensitive());
        request.headers_mut().try_insert(header.name(), value)?;
    }
    Ok(())
}
