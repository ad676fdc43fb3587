//! The viewer of a server that has logins.

use std::time::Duration;

use serde_json::json;

use crate::http::Request;
use crate::site::{Site, skip};

const RIGHT: &str = "user=ada&password=caf%C3%A9+%26+tea";

async fn site() -> Site {
    Site::with(|server| {
        server
            .login("ada", "café & tea")
            .login("bo", "b")
            .login("cy", "")
    })
    .await
}

fn attempt(site: &Site, form: &str) -> Request {
    site.post("/ui/login")
        .body("application/x-www-form-urlencoded", form)
}

async fn log_in(site: &Site) -> String {
    let reply = attempt(site, RIGHT).send().await;
    assert_eq!(reply.header("location"), Some("./"));
    let cookie = reply.header("set-cookie").unwrap();
    cookie.split(';').next().unwrap().to_owned()
}

async fn is_let_in(site: &Site, cookie: &str) -> bool {
    let reply = site.get("/ui/").header("cookie", cookie).send().await;
    assert_eq!(
        reply.status != 200,
        reply.header("location") == Some("login")
    );
    reply.status == 200
}

#[tokio::test]
async fn a_session_lasts_from_login_to_logout() {
    let site = site().await;
    assert!(!is_let_in(&site, "").await);
    assert_eq!(site.post("/ui/").send().await.status, 303);
    assert!(site.get("/ui/login").send().await.body.contains("<form"));
    let (cookie, other) = (log_in(&site).await, log_in(&site).await);
    assert!(is_let_in(&site, &format!("theme=é; {cookie}; a=b")).await);
    assert!(!is_let_in(&site, &format!("{cookie}0")).await);

    let reply = site
        .post("/ui/logout")
        .header("cookie", &cookie)
        .send()
        .await;
    assert!(
        reply
            .header("set-cookie")
            .unwrap()
            .contains("=; Max-Age=0;")
    );
    assert!(!is_let_in(&site, &cookie).await);
    assert!(is_let_in(&site, &other).await);
    skip(Duration::from_hours(12)).await;
    assert!(!is_let_in(&site, &other).await);
}

#[tokio::test]
async fn the_cookie_is_hidden_from_scripts_and_other_sites() {
    let site = site().await;
    for (scheme, ending) in [("http", "Lax"), ("https", "Lax; Secure")] {
        let origin = format!("{scheme}://{}", site.address);
        let reply = attempt(&site, RIGHT).header("origin", &origin).send().await;
        let cookie = reply.header("set-cookie").unwrap();
        assert!(cookie.ends_with(&format!("; HttpOnly; SameSite={ending}")));
    }
    let foreign = attempt(&site, RIGHT).header("origin", "http://other.example");
    assert_eq!(foreign.send().await.header("set-cookie"), None);
}

#[tokio::test]
async fn wrong_passwords_are_refused_and_then_not_tried() {
    let site = site().await;
    let cookie = log_in(&site).await;
    let wrong = [
        "user=ada&password=b",
        "user=ada&password=",
        "user=cy&password=",
        "user=%3Cscript%3E&password=b",
    ];
    for form in wrong.iter().cycle().take(20) {
        let reply = attempt(&site, form).send().await;
        assert_eq!((reply.status, reply.header("set-cookie")), (403, None));
        assert!(reply.body.contains("is wrong") && !reply.body.contains("script"));
    }
    assert_eq!(attempt(&site, RIGHT).send().await.status, 429);
    let other = attempt(&site, "user=bo&password=b");
    assert_eq!(other.send().await.status, 303);
    for user in 20..200 {
        let guess = attempt(&site, &format!("user={user}&password=b"));
        assert_eq!(guess.send().await.status, 403);
    }
    assert_eq!(other.send().await.status, 429);
    assert!(is_let_in(&site, &cookie).await);
    skip(Duration::from_mins(1)).await;
    log_in(&site).await;
}

#[tokio::test]
async fn a_session_does_not_open_the_api() {
    let site = site().await;
    let request = site.request("ListStateMachines", &json!({}));
    let reply = request.header("cookie", &log_in(&site).await).send().await;
    assert_eq!(reply.verdict(), "403 MissingAuthenticationTokenException");
}

#[tokio::test]
async fn a_read_only_server_still_takes_logins() {
    let site = Site::with(|server| server.login("ada", "café & tea").read_only()).await;
    assert!(is_let_in(&site, &log_in(&site).await).await);
}
