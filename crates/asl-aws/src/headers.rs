//! A reply's headers as a value: an object of arrays of strings.

use std::collections::BTreeMap;

use asl_runtime::Value;
use aws_smithy_runtime_api::http::Headers;

/// The HTTP client gives names in lower case.
pub fn in_lower_case(headers: &Headers) -> Value {
    collect(headers, str::to_owned)
}

/// With the names that definitions read from AWS's replies, such as `Content-Type`.
pub fn as_aws_writes_them(headers: &Headers) -> Value {
    collect(headers, |name| match name {
        "x-amzn-requestid" => "x-amzn-RequestId".to_owned(),
        "etag" => "ETag".to_owned(),
        _ if name.starts_with("x-") && name != "x-amzn-trace-id" => name.to_owned(),
        _ => {
            let mut name = name.to_owned();
            let starts: Vec<_> = name.match_indices('-').map(|(at, _)| at + 1).collect();
            for start in starts.into_iter().chain([0]) {
                if let Some(letter) = name.get_mut(start..=start) {
                    letter.make_ascii_uppercase();
                }
            }
            name
        }
    })
}

fn collect(headers: &Headers, spell: fn(&str) -> String) -> Value {
    let mut all = BTreeMap::<_, Vec<Value>>::new();
    for (name, value) in headers.iter_bytes() {
        let value = (*String::from_utf8_lossy(value)).into();
        all.entry(spell(name)).or_default().push(value);
    }
    (all.into_iter().map(|(name, it)| (name, it.into()))).collect()
}
