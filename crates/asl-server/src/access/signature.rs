//! Checks AWS Signature Version 4, by signing the request again.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use axum::extract::OriginalUri;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use jiff::civil::DateTime;
use jiff::tz::Offset;
use subtle::ConstantTimeEq;

use crate::refusal::Refusal;

/// How far a signature's time may be from the server's, which bounds how long it can be replayed.
const WINDOW: Duration = Duration::from_mins(5);

/// Unless these are signed, a signature could be used for another server, time or operation.
const MUST_BE_SIGNED: [&str; 3] = ["host", "x-amz-date", "x-amz-target"];

/// What a request's `Authorization` header claims, for a key that is known and a time that is near.
pub(super) struct Signature {
    credentials: Credentials,
    region: String,
    time: SystemTime,
    signed_headers: Vec<String>,
    digits: String,
}

impl Signature {
    pub fn of(headers: &HeaderMap, keys: &HashMap<String, String>) -> Result<Self, Refusal> {
        let Some(authorization) = headers.get(header::AUTHORIZATION) else {
            return Err(refusal(
                "MissingAuthenticationTokenException",
                "The request must be signed with an access key of this server.",
            ));
        };
        let fields = authorization.to_str().ok();
        let fields = fields.and_then(|text| text.strip_prefix("AWS4-HMAC-SHA256 "));
        let fields = fields.ok_or_else(|| incomplete("use the algorithm AWS4-HMAC-SHA256"))?;
        let field = |name: &str| {
            let mut all = fields.split(',').filter_map(|it| it.trim().split_once('='));
            let value = all.find_map(|(key, value)| (key == name).then_some(value));
            value.ok_or_else(|| incomplete(&format!("have a {name}")))
        };
        let scope: Vec<_> = field("Credential")?.split('/').collect();
        let [id, _date, region, "states", "aws4_request"] = scope[..] else {
            return Err(incomplete("be scoped to the service 'states'"));
        };
        let signed_headers: Vec<_> = field("SignedHeaders")?.split(';').collect();
        if let Some(name) = MUST_BE_SIGNED
            .iter()
            .find(|it| !signed_headers.contains(it))
        {
            return Err(incomplete(&format!("cover the header {name}")));
        }
        let Some(secret) = keys.get(id).filter(|secret| !secret.is_empty()) else {
            return Err(refusal(
                "UnrecognizedClientException",
                "The request's access key is not one of this server's.",
            ));
        };
        let mut signed_headers: Vec<_> = signed_headers.into_iter().map(str::to_owned).collect();
        signed_headers.sort_unstable();
        signed_headers.dedup();
        Ok(Self {
            credentials: Credentials::new(id, secret, None, None, "asl-server"),
            region: region.to_owned(),
            time: time_of(headers)?,
            signed_headers,
            digits: field("Signature")?.to_owned(),
        })
    }

    pub fn verify(&self, request: &Parts, body: &[u8]) -> Result<(), Refusal> {
        let expected = self.expected(request, body);
        if expected.is_some_and(|digits| digits.as_bytes().ct_eq(self.digits.as_bytes()).into()) {
            return Ok(());
        }
        Err(refusal(
            "InvalidSignatureException",
            "The request's signature does not match. Check the secret access key, and that no \
             proxy changes the host, the path or a signed header.",
        ))
    }

    fn expected(&self, request: &Parts, body: &[u8]) -> Option<String> {
        let original = request.extensions.get::<OriginalUri>();
        let uri = original.map_or(&request.uri, |original| &original.0);
        let mut headers = Vec::new();
        for name in &self.signed_headers {
            for value in request.headers.get_all(name) {
                headers.push((name.as_str(), value.to_str().ok()?));
            }
        }
        // HTTP/2 has the host in the URI, where the signer then requires it.
        if !request.headers.contains_key(header::HOST) {
            uri.authority()?;
        }
        let mut settings = SigningSettings::default();
        settings.excluded_headers = None;
        let identity = self.credentials.clone().into();
        let params = SigningParams::builder()
            .identity(&identity)
            .region(&self.region)
            .name("states")
            .time(self.time)
            .settings(settings);
        let signable = SignableRequest::new(
            request.method.as_str(),
            uri.to_string(),
            headers.into_iter(),
            SignableBody::Bytes(body),
        );
        let signed = sign(signable.ok()?, &params.build().ok()?.into()).ok()?;
        Some(signed.into_parts().1)
    }
}

fn time_of(headers: &HeaderMap) -> Result<SystemTime, Refusal> {
    let time = headers.get("x-amz-date").and_then(|text| {
        let time = DateTime::strptime("%Y%m%dT%H%M%SZ", text.as_bytes()).ok()?;
        Offset::UTC.to_timestamp(time).ok()
    });
    let time = time.ok_or_else(|| incomplete("come with an X-Amz-Date, as in 20240131T235959Z"))?;
    let now = jiff::Timestamp::now();
    if now.duration_since(time).unsigned_abs() > WINDOW {
        // SDKs know the first words, and correct their clocks by the reply's `Date`.
        let fault = if time < now {
            "expired"
        } else {
            "not yet current"
        };
        let minutes = WINDOW.as_secs() / 60;
        return Err(refusal(
            "InvalidSignatureException",
            format!("Signature {fault}: {time} is more than {minutes} minutes from {now:.0}."),
        ));
    }
    Ok(SystemTime::UNIX_EPOCH + time.as_duration().unsigned_abs())
}

fn incomplete(requirement: &str) -> Refusal {
    refusal(
        "IncompleteSignatureException",
        format!("The request's signature must {requirement}."),
    )
}

fn refusal(code: &'static str, message: impl Into<String>) -> Refusal {
    Refusal::new(code, message).with_status(StatusCode::FORBIDDEN)
}
