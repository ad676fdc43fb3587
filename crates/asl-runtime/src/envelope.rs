//! What AWS wraps around a Lambda function's payloads.

use crate::Value;
use crate::eval::Constant;
use crate::value::ValueInternals;

/// The function's input: `Payload`, else the whole effective input.
pub(crate) fn lambda_payload(parameters: &Value) -> &Value {
    parameters.get("Payload").unwrap_or(parameters)
}

/// The result of `lambda:invoke`.
pub(crate) fn lambda_result(payload: Value) -> Value {
    static VERSION: Constant = Constant::new(r#""$LATEST""#);
    let [http, response] = sdk_metadata();
    let members = [
        ("ExecutedVersion", VERSION.get().clone()),
        ("Payload", payload),
        http,
        response,
        ("StatusCode", 200.into()),
    ];
    Value::plain_object(members.map(|(key, value)| (key.into(), value)))
}

/// The result of `lambda:invoke` for a function that gives the caller nothing: 202 for an event, and
/// 204 for a dry run.
pub(crate) fn lambda_receipt(status: u32) -> Value {
    let [(key, http), response] = sdk_metadata();
    let headers = ["AllHttpHeaders", "HttpHeaders"].map(|key| (key, http[key].clone()));
    let http = headers
        .into_iter()
        .chain([("HttpStatusCode", status.into())]);
    let members = [
        ("Payload", "".into()),
        (key, http.collect()),
        response,
        ("StatusCode", status.into()),
    ];
    members.into_iter().collect()
}

/// No request was made, but definitions read these, so they are there.
pub(crate) fn sdk_metadata() -> [(&'static str, Value); 2] {
    static HTTP: Constant =
        Constant::new(r#"{"AllHttpHeaders":{},"HttpHeaders":{},"HttpStatusCode":200}"#);
    static RESPONSE: Constant =
        Constant::new(r#"{"RequestId":"00000000-0000-0000-0000-000000000000"}"#);
    [
        ("SdkHttpMetadata", HTTP.get().clone()),
        ("SdkResponseMetadata", RESPONSE.get().clone()),
    ]
}
