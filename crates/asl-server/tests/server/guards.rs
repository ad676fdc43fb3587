//! Where requests may come from, and how large and slow they may be.

use std::net::SocketAddr;
use std::time::Duration;

use asl_server::Error;
use axum::Router;
use axum::extract::connect_info::MockConnectInfo;
use serde_json::json;
use tokio::io::AsyncWriteExt;

use crate::http::{Reply, Request};
use crate::site::Site;

const DENIED: &str = "403 AccessDeniedException";

/// One request for the API, and one for the viewer.
fn both(site: &Site) -> [Request; 2] {
    [
        site.request("ListStateMachines", &json!({})),
        site.get("/ui/"),
    ]
}

async fn expect(site: &Site, headers: &[(&str, &str)], verdict: &str) {
    for request in both(site) {
        let add = |request: Request, &(name, value)| request.header(name, value);
        let reply = headers.iter().fold(request, add).send().await;
        assert_eq!(reply.verdict(), verdict, "{headers:?}");
    }
}

fn peer(address: &str) -> MockConnectInfo<SocketAddr> {
    MockConnectInfo(address.parse().unwrap())
}

#[tokio::test]
async fn it_does_not_listen_off_loopback_without_credentials() {
    // The port is this test's own and is taken, so even a faulty guard could not listen off loopback.
    let site = Site::new().await;
    let everywhere = SocketAddr::from(([0; 4], site.address.port()));
    let error = site.server().bind(everywhere).await;
    assert!(matches!(error, Err(Error::NoCredentials(_))), "{error:?}");
    assert!(asl_server::DEFAULT_ADDRESS.ip().is_loopback());
}

#[tokio::test]
async fn a_port_that_is_taken_is_named() {
    let site = Site::new().await;
    let error = site.server().bind(site.address).await.unwrap_err();
    let opening = format!("cannot listen on {}: ", site.address);
    assert!(error.to_string().starts_with(&opening), "{error}");
}

#[tokio::test]
async fn a_mounted_router_without_credentials_needs_a_peer_on_loopback() {
    let unknown = Site::mounted(asl_server::Server::into_router).await;
    expect(&unknown, &[], DENIED).await;
    let reply = unknown.get("/ui/").send().await;
    assert!(reply.body.contains("into_make_service_with_connect_info"));
    for (address, verdict) in [
        ("192.0.2.7:1", DENIED),
        ("127.0.0.1:1", "200"),
        ("[::ffff:127.0.0.1]:1", "200"),
    ] {
        let site = Site::mounted(|server| server.into_router().layer(peer(address))).await;
        expect(&site, &[], verdict).await;
    }
}

#[tokio::test]
async fn a_proxy_on_loopback_does_not_make_its_clients_local() {
    let site = Site::new().await;
    expect(&site, &[("x-forwarded-for", "192.0.2.7")], DENIED).await;
    expect(&site, &[("forwarded", "for=192.0.2.7")], DENIED).await;
}

#[tokio::test]
async fn it_works_under_a_prefix() {
    let site = Site::mounted(|server| {
        let router = Router::new().nest_service("/ops/flows", server.into_router());
        router.layer(peer("127.0.0.1:1"))
    });
    let site = site.await;
    for (path, location) in [
        ("/ops/flows", "./flows/ui/"),
        ("/ops/flows/", "ui/"),
        ("/ops/flows/ui", "ui/"),
    ] {
        let reply = site.get(path).send().await;
        assert_eq!(reply.header("location"), Some(location), "{path}");
    }
    assert_eq!(site.get("/ops/flows/ui/").send().await.status, 200);
    for path in ["/ops/flows", "/ops/flows/"] {
        let [mut request, _] = both(&site);
        request.path = path.into();
        assert_eq!(request.send().await.verdict(), "200", "{path}");
    }
}

#[tokio::test]
async fn only_its_own_hosts_are_answered() {
    let site = Site::with(|server| server.allow_host("Flows.example:8443")).await;
    let own =
        "localhost LOCALHOST:1 sync-localhost:80 a.localhost 127.0.0.2:9 [::1]:9 flows.EXAMPLE";
    for host in own.split(' ') {
        expect(&site, &[("host", host)], "200").await;
    }
    let others = "other.example localhost.example 127.0.0.1.example notlocalhost 0.0.0.0:80 \
                  192.0.2.1 sync-flows.example a.flows.example other.example@localhost a/b";
    for host in others.split(' ').chain([""]) {
        expect(&site, &[("host", host)], DENIED).await;
    }
    assert_eq!(
        site.get("/ui/").without("host").send().await.verdict(),
        DENIED
    );
}

#[tokio::test]
async fn with_credentials_any_address_is_a_host_but_no_other_name() {
    let site = Site::with(|server| server.login("ada", "secret")).await;
    for (host, verdict) in [("192.0.2.1:8083", "200"), ("other.example", DENIED)] {
        let reply = site.get("/ui/login").header("host", host).send().await;
        assert_eq!(reply.verdict(), verdict);
    }
}

#[tokio::test]
async fn pages_from_other_sites_can_only_link_to_it() {
    let site = Site::new().await;
    let own = format!("http://{}", site.address);
    expect(
        &site,
        &[("origin", &own), ("sec-fetch-site", "same-origin")],
        "200",
    )
    .await;
    let longer = format!("{own}.example");
    for origin in [
        "https://other.example",
        "null",
        "http://127.0.0.1:1",
        &longer,
    ] {
        expect(&site, &[("origin", origin)], DENIED).await;
    }
    for from in ["cross-site", "same-site"] {
        for kind in ["script", "iframe", "empty"] {
            expect(
                &site,
                &[("sec-fetch-site", from), ("sec-fetch-dest", kind)],
                DENIED,
            )
            .await;
        }
        let link = both(&site).map(|it| it.header("sec-fetch-site", from));
        let [form, link] = link.map(|it| it.header("sec-fetch-dest", "document"));
        assert_eq!(form.send().await.verdict(), DENIED);
        assert_eq!(link.send().await.verdict(), "200");
    }
}

#[tokio::test]
async fn every_reply_has_the_content_security_policy() {
    let site = Site::new().await;
    let [api, page] = both(&site);
    let refused = page.clone().header("host", "other.example");
    for request in [api, page, refused, site.get("/nothing"), site.get("/")] {
        let reply = request.send().await;
        let policy = reply.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'; script-src 'self';"));
        assert!(policy.contains("frame-ancestors 'none'") && !policy.contains("unsafe"));
        assert_eq!(reply.header("x-content-type-options"), Some("nosniff"));
        assert_eq!(reply.header("access-control-allow-origin"), None);
    }
}

#[tokio::test]
async fn a_read_only_viewer_takes_no_post() {
    let site = Site::with(asl_server::Server::read_only).await;
    expect(&site, &[], "200").await;
    assert_eq!(site.post("/ui/").send().await.verdict(), DENIED);
}

#[tokio::test]
async fn a_body_past_the_limit_is_refused_before_it_ends() {
    let site = Site::new().await;
    let too_large = "413 RequestEntityTooLargeException";
    for path in ["/", "/ui/", "/ui/login"] {
        let announced = site.post(path).header("content-length", "2097153");
        assert_eq!(announced.send().await.verdict(), too_large, "{path}");
    }
    let chunked = site.post("/").header("transfer-encoding", "chunked");
    let mut stream = chunked.begin().await.unwrap();
    let chunk = format!("200001\r\n{}", " ".repeat(0x20_0001));
    stream.write_all(chunk.as_bytes()).await.unwrap();
    assert_eq!(Reply::read(stream).await.unwrap().verdict(), too_large);

    let [mut largest, _] = both(&site);
    largest.body = format!("{{}}{}", " ".repeat((2 << 20) - 2));
    assert_eq!(largest.send().await.verdict(), "200");
}

#[tokio::test]
async fn a_body_that_does_not_come_is_given_up() {
    let site = Site::new().await;
    tokio::time::pause();
    let began = tokio::time::Instant::now();
    let reply = site.post("/").header("content-length", "10").send().await;
    assert_eq!(reply.verdict(), "408 RequestTimeoutException");
    assert!(began.elapsed() >= Duration::from_secs(30));
}
