//! Where a request comes from: its peer, the host that it names, and the page that sent it.

use std::collections::HashSet;
use std::net::IpAddr;

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};

use crate::refusal::Refusal;

/// By these a proxy on loopback tells that the client may be elsewhere.
const PROXY_HEADERS: [&str; 4] = ["forwarded", "via", "x-forwarded-for", "x-real-ip"];

/// The names that requests may use for the server, in lower case.
///
/// Any site can make a name of its own resolve to this machine, and its pages then count as the
/// server's own. Only the `Host` header gives them away.
#[derive(Default)]
pub(crate) struct Hosts(HashSet<String>);

impl Hosts {
    pub fn insert(&mut self, name: &str) {
        let authority = name.parse::<Authority>();
        let name = authority.as_ref().map_or(name, Authority::host);
        self.0.insert(name.to_ascii_lowercase());
    }

    /// Gives the request's host, with its port.
    pub(super) fn check(
        &self,
        request: &Request,
        allows_any_ip: bool,
    ) -> Result<Authority, Refusal> {
        let authority = match request.headers().get(header::HOST) {
            Some(host) => Authority::try_from(host.as_bytes()).ok(),
            None => request.uri().authority().cloned(),
        };
        let Some(authority) = authority.filter(|it| !it.as_str().contains('@')) else {
            return Err(Refusal::access_denied("The request names no valid host."));
        };
        let name = authority.host().to_ascii_lowercase();
        let ip = name.trim_matches(['[', ']']).parse();
        // SDKs put `sync-` before the host of `StartSyncExecution`. Other names need an entry for
        // that, since `sync-example.com` need not have the owner of `example.com`.
        let is_allowed = matches!(&*name, "localhost" | "sync-localhost")
            || name.ends_with(".localhost")
            || ip.is_ok_and(|ip| allows_any_ip || is_loopback(ip))
            || self.0.contains(&name);
        is_allowed.then_some(authority).ok_or_else(|| {
            Refusal::access_denied(format!(
                "This server does not answer for the host {name}. Add it to the allowed hosts."
            ))
        })
    }
}

pub(crate) fn is_loopback(ip: IpAddr) -> bool {
    ip.to_canonical().is_loopback()
}

/// Requires a client on this machine.
pub(super) fn check_peer(peer: Option<IpAddr>, headers: &HeaderMap) -> Result<(), Refusal> {
    let is_proxied = PROXY_HEADERS.iter().any(|&name| headers.contains_key(name));
    match peer {
        Some(ip) if is_loopback(ip) && !is_proxied => Ok(()),
        Some(_) => Err(Refusal::access_denied(
            "This server has no credentials, so it answers only clients on its own machine.",
        )),
        None => Err(Refusal::access_denied(
            "This server has no credentials, and cannot tell where requests come from. Give it \
             credentials, or serve it with `into_make_service_with_connect_info::<SocketAddr>()`.",
        )),
    }
}

/// Refuses what a page from another site, or from another port, has sent. It may only link here.
pub(super) fn check_origin(request: &Request, host: &Authority) -> Result<(), Refusal> {
    let header = |name| request.headers().get(name).map(HeaderValue::as_bytes);
    let is_own = |origin: &[u8]| {
        let authority = (origin.strip_prefix(b"http://")).or(origin.strip_prefix(b"https://"));
        authority.is_some_and(|it| it.eq_ignore_ascii_case(host.as_str().as_bytes()))
    };
    // Browsers send no `Origin` when they load a script, an image or a frame.
    let is_from_elsewhere = matches!(header("sec-fetch-site"), Some(b"cross-site" | b"same-site"));
    let is_link = request.method().is_safe() && header("sec-fetch-dest") == Some(b"document");
    if header("origin").is_none_or(is_own) && (is_link || !is_from_elsewhere) {
        return Ok(());
    }
    Err(Refusal::access_denied(
        "This server does not answer pages from other sites.",
    ))
}
