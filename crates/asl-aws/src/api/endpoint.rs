//! Where a request goes. A parameter may choose a label of AWS's host, such as a bucket, but never
//! the host itself: a `QueueUrl`, for one, is only data.

use asl_runtime::Value;

use crate::common::{items, text};
use crate::model::{Operation, string};

/// What an `SdkConfig` says about a service's endpoint.
#[derive(Default)]
pub struct Settings<'a> {
    pub region: &'a str,
    pub is_fips: bool,
    pub is_dual_stack: bool,
    pub configured: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Endpoint {
    /// With the request's path and query.
    pub url: String,
    /// `None` for all regions.
    pub signing_region: Option<String>,
}

/// `target` is the path and query that the codec wrote.
pub fn resolve(
    operation: &Operation,
    settings: &Settings<'_>,
    parameters: &Value,
    target: &str,
) -> Result<Endpoint, String> {
    let is_key_value_store = operation.service == "CloudFront KeyValueStore";
    let (base, signing_region) = match &settings.configured {
        Some(url) => {
            let region = (!is_key_value_store).then(|| settings.region.to_owned());
            (url.trim().trim_end_matches('/').to_owned(), region)
        }
        // Its rule set has no endpoint without a store's ARN.
        None if is_key_value_store => ("https://cloudfront-kvs.global.api.aws".to_owned(), None),
        None => of_region(operation, settings)?,
    };
    let (scheme, rest) = base
        .split_once("://")
        .ok_or_else(|| format!("the endpoint `{base}` is no URL"))?;
    let (prefix, target) = match bucket_host(operation, settings, parameters, target) {
        Some(found) => found,
        None if is_local(&base) => (String::new(), target.to_owned()),
        None => (host_prefix(operation, parameters)?, target.to_owned()),
    };
    Ok(Endpoint {
        url: format!("{scheme}://{prefix}{rest}{target}"),
        signing_region,
    })
}

/// The compiler lists endpoints as `[start of the region, FIPS, dual stack, URL, signing region]`,
/// the most particular first.
fn of_region(
    operation: &Operation,
    settings: &Settings<'_>,
) -> Result<(String, Option<String>), String> {
    let region = settings.region;
    let endpoint = items(&operation.description["endpoints"])
        .iter()
        .find(|it| {
            region.starts_with(string(&it[0]))
                && it[1] == settings.is_fips
                && it[2] == settings.is_dual_stack
        });
    let fill = |template: &Value| Some(template.as_str()?.replace("{region}", region));
    (endpoint.and_then(|it| Some((fill(&it[3])?, fill(&it[4]))))).ok_or_else(|| {
        let service = operation.service;
        format!("no endpoint of {service} is known for these settings in `{region}`: configure one")
    })
}

/// An emulator at an address has no names under it.
fn is_local(url: &str) -> bool {
    url::Url::parse(url).is_ok_and(|url| url.domain().is_none_or(|name| name == "localhost"))
}

/// On AWS itself, S3 prefers the bucket in the host to the bucket in the path.
fn bucket_host(
    operation: &Operation,
    settings: &Settings<'_>,
    parameters: &Value,
    target: &str,
) -> Option<(String, String)> {
    let bucket = parameters["Bucket"].as_str()?;
    let is_hosted = operation.service == "S3"
        && settings.configured.is_none()
        && is_label(bucket)
        && !bucket.contains(char::is_uppercase);
    let rest = target.strip_prefix('/')?.strip_prefix(bucket)?;
    let slash = if rest.starts_with('/') { "" } else { "/" };
    is_hosted.then(|| (format!("{bucket}."), format!("{slash}{rest}")))
}

fn host_prefix(operation: &Operation, parameters: &Value) -> Result<String, String> {
    let label = |key: &str, label: &str| {
        (is_label(label).then(|| label.to_owned()))
            .ok_or_else(|| format!("the parameter `{key}` cannot be part of a host's name"))
    };
    let mut prefix = string(&operation.description["hostPrefix"]).to_owned();
    for member in &operation.input().members {
        let value = member.find(parameters).map(text).unwrap_or_default();
        if let Some(name) = member.description["hostLabel"].as_str() {
            prefix = prefix.replace(&format!("{{{name}}}"), &label(member.key, &value)?);
        }
        // These two have their account in the host by their rule sets, which the model lacks.
        let account = match (operation.service, member.key) {
            ("S3 Control", "AccountId") if prefix.is_empty() => &value,
            ("CloudFront KeyValueStore", "KvsARN") => value.split(':').nth(4).unwrap_or_default(),
            _ => continue,
        };
        prefix = label(member.key, account)? + ".";
    }
    Ok(prefix)
}

pub fn is_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && !text.starts_with('-')
        && text
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || it == b'-')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::rest_json;

    /// The URL and the signing region, or the error. Nothing is sent.
    fn resolved(more: &str, settings: &Settings<'_>, parameters: &str, target: &str) -> String {
        let description = format!(
            r#"{{{more}, "endpoints": [
                ["cn-", false, false, "https://s.{{region}}.cn.invalid", "{{region}}"],
                ["eu-west-9", false, false, "https://global.invalid", "us-east-1"],
                ["", false, false, "https://s.{{region}}.invalid", "{{region}}"],
                ["cn-", true, false],
                ["", true, false, "https://s-fips.{{region}}.invalid", "{{region}}"]
            ], "structures": [{{"members": [{{"name": "Id", "hostLabel": "Id"}}]}}]}}"#
        );
        let description = if more.contains("{Id}") {
            description
        } else {
            description.replace(r#", "hostLabel": "Id""#, "")
        };
        let operation = Operation::new(rest_json, &description);
        match resolve(&operation, settings, &parameters.parse().unwrap(), target) {
            Ok(it) => format!("{} {}", it.url, it.signing_region.unwrap()),
            Err(message) => message,
        }
    }

    fn within(region: &str) -> Settings<'_> {
        Settings {
            region,
            ..Settings::default()
        }
    }

    fn at(url: &str) -> Settings<'static> {
        Settings {
            configured: Some(url.into()),
            ..within("r-1")
        }
    }

    #[test]
    fn the_region_and_fips_choose_the_endpoint() {
        let of = |settings| resolved(r#""service": "X""#, &settings, "{}", "/");
        let fips = |region| Settings {
            is_fips: true,
            ..within(region)
        };
        assert_eq!(of(within("r-1")), "https://s.r-1.invalid/ r-1");
        assert_eq!(of(within("cn-1")), "https://s.cn-1.cn.invalid/ cn-1");
        assert_eq!(of(within("eu-west-9")), "https://global.invalid/ us-east-1");
        assert_eq!(of(fips("r-1")), "https://s-fips.r-1.invalid/ r-1");
        assert!(of(fips("cn-1")).starts_with("no endpoint of X"));
        assert_eq!(of(at("http://[::1]:9/a/")), "http://[::1]:9/a/ r-1");
        assert_eq!(of(at("moto")), "the endpoint `moto` is no URL");
    }

    #[test]
    fn a_bucket_goes_into_the_host_only_if_it_is_one_label() {
        let of = |settings, bucket: &str, rest: &str| {
            let parameters = format!(r#"{{"Bucket": "{bucket}"}}"#);
            let target = format!("/{bucket}{rest}");
            resolved(r#""service": "S3""#, &settings, &parameters, &target)
        };
        assert_eq!(of(within("r"), "b", "/k"), "https://b.s.r.invalid/k r");
        assert_eq!(of(within("r"), "b", "?acl"), "https://b.s.r.invalid/?acl r");
        assert_eq!(of(within("r"), "a.b", "/k"), "https://s.r.invalid/a.b/k r");
        assert_eq!(
            of(at("http://s.invalid"), "b", ""),
            "http://s.invalid/b r-1"
        );
    }

    #[test]
    fn a_host_label_cannot_name_another_host() {
        let of = |settings, id: &str| {
            let more = r#""service": "X", "hostPrefix": "{Id}.data-""#;
            resolved(more, &settings, &format!(r#"{{"Id": "{id}"}}"#), "/")
        };
        assert_eq!(of(within("r"), "a1"), "https://a1.data-s.r.invalid/ r");
        assert_eq!(of(at("http://127.0.0.1"), "a1"), "http://127.0.0.1/ r-1");
        assert!(of(within("r"), "other.invalid/").contains("`Id` cannot be part"));
    }
}
