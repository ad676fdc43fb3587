//! How a check that runs in a constant shows what it found, as an error or as a warning.
//!
//! A constant can only panic. To warn, generated code reads a field of a struct that the check's
//! result chooses, through the type [`Key`], and that field is deprecated if something was found.
//! The note of a deprecation has to be a literal, so a warning comes in two parts: what the compiler
//! knew of the definition, and then a [`Hint`] that the derive prepared about a Rust type.

use super::message::Message;

/// A sentence about a type, with the key of the struct that has it as a deprecation note.
#[derive(Clone, Copy, Debug)]
pub struct Hint {
    pub text: &'static str,
    pub key: u64,
}

/// The result of a check.
#[derive(Clone, Copy)]
pub enum Finding {
    Nothing,
    Mistake(Option<Hint>),
}

const NOTHING: u64 = 0;
const NO_HINT: u64 = 1;

impl Finding {
    /// Drops what was found on a route that the types rule out.
    #[must_use]
    pub const fn only_if(self, is_possible: bool) -> Self {
        if is_possible { self } else { Self::Nothing }
    }

    pub const fn key(self) -> u64 {
        match self {
            Self::Nothing => NOTHING,
            Self::Mistake(None) => NO_HINT,
            Self::Mistake(Some(hint)) => hint.key,
        }
    }

    /// Fails the build if something was found.
    #[track_caller]
    pub const fn deny(self, message: &str) {
        match self {
            Self::Nothing => {}
            Self::Mistake(None) => Message::new(message).fail(),
            Self::Mistake(Some(hint)) => Message::new(message).help(hint.text).fail(),
        }
    }

    /// Keeps the first mistake.
    pub(super) const fn note(&mut self, hint: Option<Hint>) {
        if matches!(self, Self::Nothing) {
            *self = Self::Mistake(hint);
        }
    }
}

/// Warns with `$message` if the constant `$finding` is a mistake.
#[doc(hidden)]
#[macro_export]
macro_rules! __warn_if {
    ($finding:expr, $message:literal) => {
        const _: () = {
            struct Check {
                #[deprecated = $message]
                asl_warning: (),
            }
            fn show(check: Check) {
                let key = $crate::__private::shape::Key::<{ $finding.key() }>;
                key.choose(check).asl_warning;
                key.hint().asl_help;
            }
        };
    };
}

/// A [`Finding`] as a type.
pub struct Key<const KEY: u64>;

/// There is one `H` for each key, so rustc infers it.
pub trait HasHint<H> {}

/// Has the fields that show a warning and a hint, but not deprecated.
pub struct Silent {
    pub asl_warning: (),
    pub asl_help: (),
}

impl HasHint<Silent> for Key<NOTHING> {}
impl HasHint<Silent> for Key<NO_HINT> {}

/// Applies to every key but that of `Nothing`, whose inherent method comes first.
pub trait Found {
    fn choose<C>(&self, check: C) -> C {
        check
    }
}

impl<const KEY: u64> Found for Key<KEY> {}

impl Key<NOTHING> {
    pub fn choose<C>(&self, _: C) -> Silent {
        self.hint()
    }
}

impl<const KEY: u64> Key<KEY> {
    pub fn hint<H>(&self) -> H
    where
        Self: HasHint<H>,
    {
        unreachable!("the code that warns is compiled, but never run")
    }
}
