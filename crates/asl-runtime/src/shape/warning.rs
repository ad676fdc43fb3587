//! How the lints that run in a constant show what they found, as errors or as warnings.
//!
//! A constant can only panic. To warn, generated code reads a field of a struct that the constant's
//! value selects, and that field is deprecated if something was found. The note of a deprecation has
//! to be a literal, so a warning comes in two parts: what the compiler knew of the definition, and
//! then a [`Hint`] that the derive prepared about a Rust type.
//!
//! Each selection costs rustc a constant of its own. So checks are run in groups, and a group has a
//! few slots for the first mistakes that it finds.

use super::message::Message;

/// How many mistakes one group can show.
const SLOTS: usize = 8;

/// A sentence about a type, with the key of the struct that has it as a deprecation note.
#[derive(Clone, Copy, Debug)]
pub struct Hint {
    pub text: &'static str,
    pub key: u64,
}

/// What one lint says of one check.
#[derive(Clone, Copy)]
pub(super) enum Finding {
    Nothing,
    Mistake(Option<Hint>),
}

impl Finding {
    pub const fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::Nothing }
    }

    /// Keeps the first mistake.
    pub const fn note(&mut self, hint: Option<Hint>) {
        if matches!(self, Self::Nothing) {
            *self = Self::Mistake(hint);
        }
    }
}

/// The first mistakes of a group, each with the number of its message. Those count from 1.
pub struct Findings {
    slots: [(u64, Option<Hint>); SLOTS],
    filled: usize,
    messages: u64,
}

impl Findings {
    pub(super) const NONE: Self = Self {
        slots: [(0, None); SLOTS],
        filled: 0,
        messages: 0,
    };

    pub(super) const fn is_full(&self) -> bool {
        self.filled == SLOTS
    }

    /// Takes the finding that the next message is for.
    pub(super) const fn push(&mut self, finding: Finding) {
        self.messages += 1;
        if let (Finding::Mistake(hint), true) = (finding, self.filled < SLOTS) {
            self.slots[self.filled] = (self.messages, hint);
            self.filled += 1;
        }
    }

    pub const fn message(&self, slot: usize) -> u64 {
        self.slots[slot].0
    }

    pub const fn hint(&self, slot: usize) -> u64 {
        match self.slots[slot].1 {
            Some(hint) => hint.key,
            None => 0,
        }
    }

    /// Fails the build if there is a mistake in `slot`.
    #[track_caller]
    #[expect(
        clippy::cast_possible_truncation,
        reason = "it counts the items of `messages`"
    )]
    pub const fn deny(&self, slot: usize, messages: &[&str]) {
        match self.slots[slot] {
            (0, _) => {}
            (number, None) => Message::new(messages[number as usize - 1]).fail(),
            (number, Some(hint)) => Message::new(messages[number as usize - 1])
                .help(hint.text)
                .fail(),
        }
    }
}

/// Warns of the mistakes in these slots of the constant `FOUND`.
#[doc(hidden)]
#[macro_export]
macro_rules! __warnings {
    ([$($slot:literal)*] $($number:literal $name:ident $message:literal)*) => {
        struct Message<const NUMBER: u64>;
        impl Selects<Silent> for Message<0> {}
        $(
            struct $name {
                #[deprecated = $message]
                asl_warning: (),
            }
            impl Selects<$name> for Message<$number> {}
        )*
        fn show() {$(
            let () = select::<Message<{ FOUND.message($slot) }>, _>().asl_warning;
            let () = select::<Key<{ FOUND.hint($slot) }>, _>().asl_help;
        )*}
    };
}

/// The key of a hint, as a type.
pub struct Key<const KEY: u64>;

/// There is one `T` for each implementer, so rustc infers it.
pub trait Selects<T> {}

/// Has the fields that show a warning and a hint, but not deprecated.
pub struct Silent {
    pub asl_warning: (),
    pub asl_help: (),
}

impl Selects<Silent> for Key<0> {}

pub fn select<K: Selects<T>, T>() -> T {
    unreachable!("the code that warns is compiled, but never run")
}
