//! Paging tokens.

use asl_runtime::Value;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::arguments::{Arguments, MAX_RESULTS, NEXT_TOKEN};
use super::{Reply, object};
use crate::refusal::Refusal;

const CHECKSUM_BYTES: usize = 9;

/// A list, named by all that decides its items and their order.
///
/// A token is a place in the list, with a checksum that tells it from another list's. It grants
/// nothing, so it needs no secret, and holds across restarts.
pub(super) struct Listing(pub String);

impl Listing {
    /// The place that the call's `nextToken` stands for, if it has one.
    pub fn place(&self, arguments: &Arguments) -> Result<Option<String>, Refusal> {
        let read = |token: &str| {
            let bytes = URL_SAFE_NO_PAD.decode(token).ok()?;
            let place = str::from_utf8(bytes.get(CHECKSUM_BYTES..)?).ok()?;
            (self.token(place) == token).then(|| place.to_owned())
        };
        let token = arguments.optional(NEXT_TOKEN);
        token
            .map(|token| read(token).ok_or_else(invalid_token))
            .transpose()
    }

    /// The reply with these items as its `member`, and a token if there is a `next` place.
    pub fn page(&self, member: &str, items: Vec<Value>, next: Option<&str>) -> Value {
        let token = next.map(|place| self.token(place));
        object([(member, items.into()), ("nextToken", token.into())])
    }

    fn token(&self, place: &str) -> String {
        let checksum = Sha256::digest(format!("{}\n{place}", self.0));
        URL_SAFE_NO_PAD.encode([&checksum[..CHECKSUM_BYTES], place.as_bytes()].concat())
    }
}

/// Answers with a page of a list that is all in memory, in the order of its items' keys.
pub(super) fn by_key(
    arguments: &Arguments,
    member: &str,
    mut items: Vec<(String, Value)>,
) -> Reply {
    arguments.check(&[MAX_RESULTS, NEXT_TOKEN])?;
    let listing = Listing(member.to_owned());
    let first = listing.place(arguments)?.unwrap_or_default();
    items.retain(|(key, _)| *key >= first);
    items.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
    let mut items = items.into_iter();
    let page = items.by_ref().take(arguments.page_size());
    let page = page.map(|(_, item)| item).collect();
    let next = items.next().map(|(key, _)| key);
    Ok(listing.page(member, page, next.as_deref()))
}

pub(super) fn invalid_token() -> Refusal {
    Refusal::new("InvalidToken", "Invalid Token: 'Invalid token'")
}
