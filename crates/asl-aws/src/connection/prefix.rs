//! The URLs that a connection's secrets may go to.

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use super::ConnectionError;

pub struct Prefix(Url);

impl Prefix {
    pub fn new(text: &str) -> Result<Self, ConnectionError> {
        let url = private_url("prefix", text)?;
        if url.query().is_some() || url.fragment().is_some() {
            let message = "a connection's prefix cannot have a query or a fragment";
            return Err(ConnectionError(message.into()));
        }
        Ok(Self(url))
    }

    /// Whether `url` has its scheme, host and port, and starts with all the segments of its path.
    pub fn covers(&self, url: &Url) -> bool {
        let rest = url.path().strip_prefix(self.0.path().trim_end_matches('/'));
        url.scheme() == self.0.scheme()
            && url.origin() == self.0.origin()
            && !has_login(url)
            && rest.is_some_and(|rest| {
                (rest.is_empty() || rest.starts_with('/'))
                    && (self.0.path() == "/" || !may_climb(rest))
            })
    }
}

/// A URL to which nothing travels over a network in the clear.
pub fn private_url(what: &str, text: &str) -> Result<Url, ConnectionError> {
    let error = |fault: &str| ConnectionError(format!("a connection's {what} {fault}"));
    let url = Url::parse(text).map_err(|fault| error(&format!("is no URL: {fault}")))?;
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    match url.scheme() {
        _ if has_login(&url) => Err(error("cannot have a user or a password in it")),
        "https" => Ok(url),
        "http" if is_loopback => Ok(url),
        _ => Err(error("must be HTTPS, or HTTP on loopback")),
    }
}

fn has_login(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

/// Parsing has resolved `..`, but some servers also take `..%2f`, `..%5c` and `..;` for it, and a
/// proxy may decode a path before they do.
fn may_climb(path: &str) -> bool {
    let once = percent_decode_str(path).decode_utf8_lossy();
    let twice = percent_decode_str(&once).decode_utf8_lossy();
    (twice.split(['/', '\\'])).any(|segment| segment.split(';').next() == Some(".."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(prefix: &str, url: &str) -> bool {
        Prefix::new(prefix).unwrap().covers(&url.parse().unwrap())
    }

    #[test]
    fn a_prefix_covers_what_lies_under_it() {
        for prefix in ["https://a.invalid/v2", "https://A.invalid:443/v2/"] {
            for url in [
                "/v2",
                "/v2/",
                "/v2/x?y",
                "/v1/../v2/x",
                "/v2/a%2Fb",
                "/v2/a..b",
            ] {
                assert!(covers(prefix, &format!("https://a.invalid{url}")), "{url}");
            }
        }
    }

    #[test]
    fn a_prefix_covers_nothing_else() {
        for url in [
            "http://a.invalid/v2/x",
            "https://a.invalid:8443/v2/x",
            "https://a.invalid.b.invalid/v2/x",
            "https://a.invalid@b.invalid/v2/x",
            "https://user@a.invalid/v2/x",
            "blob:https://a.invalid/v2/x",
            "https://a.invalid/v2x",
            "https://a.invalid/",
            "https://a.invalid/v2/../x",
            "https://a.invalid/v2/%2e%2E/x",
            "https://a.invalid/v2/..%2fx",
            "https://a.invalid/v2/..%252fx",
            "https://a.invalid/v2/..%5cx",
            "https://a.invalid/v2/..;/x",
        ] {
            assert!(!covers("https://a.invalid/v2", url), "{url}");
        }
    }

    #[test]
    fn a_prefix_keeps_secrets_off_the_network() {
        for prefix in ["http://127.0.0.1:1", "http://[::1]", "http://localhost/x"] {
            assert!(Prefix::new(prefix).is_ok(), "{prefix}");
        }
        for prefix in [
            "http://a.invalid",
            "http://localhost.invalid",
            "a.invalid",
            "https://u:hunter2@a.invalid",
            "https://a.invalid/?key=hunter2",
        ] {
            let error = Prefix::new(prefix).err().expect(prefix);
            assert!(!error.to_string().contains("hunter2"));
        }
    }
}
