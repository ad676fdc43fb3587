//! What the routes of the API and of the viewer share.

use asl_durable::Client;
use tokio::sync::watch;

pub(crate) struct App {
    pub client: Client,
    pub is_read_only: bool,
    pub has_login: bool,
    /// Becomes true when the server is shutting down.
    pub is_closing: watch::Sender<bool>,
}

/// 128 bits that nobody can guess.
pub(crate) fn random() -> u128 {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    u128::from_le_bytes(bytes)
}
