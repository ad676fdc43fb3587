//! Makes the code in the manual's page on service integrations run as doctests.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/integrations.md")]
mod manual {}
