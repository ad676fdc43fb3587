//! Matching arguments to a function's signature.

use asl_value::__private::ValueInternals;
use asl_value::Value;

use super::item::ItemView;
use super::{Error, Evaluation, Item, Result};

/// The letters of a signature, in the order of their bits. `m` is undefined.
const LETTERS: &[u8] = b"mlbnsaof";
const UNDEFINED: u8 = mask("m");
const ARRAY: u8 = mask("a");

/// One parameter of a signature.
#[derive(Clone, Copy)]
pub struct Parameter {
    types: u8,
    /// For an `a`, the types of its items. Otherwise none.
    item_types: u8,
    count: Count,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Count {
    One,
    Optional,
    OrContext,
    Many,
}

const fn mask(letters: &str) -> u8 {
    let (mut types, mut pair) = (0, 0);
    while pair < letters.len() * LETTERS.len() {
        let bit = pair % LETTERS.len();
        if letters.as_bytes()[pair / LETTERS.len()] == LETTERS[bit] {
            types |= 1 << bit;
        }
        pair += 1;
    }
    types
}

#[inline]
fn type_of(item: &Item<'_>) -> u8 {
    // `view` would make an array that was appended to copy its items.
    if item.as_value().and_then(Value::array_len).is_some() {
        return ARRAY;
    }
    match item.view() {
        ItemView::Undefined => UNDEFINED,
        ItemView::Null => const { mask("l") },
        ItemView::Bool(_) => const { mask("b") },
        ItemView::Number(_) => const { mask("n") },
        ItemView::String(_) => const { mask("s") },
        ItemView::Array(_) => ARRAY,
        ItemView::Object(_) => const { mask("o") },
        ItemView::Function => const { mask("f") },
    }
}

impl Parameter {
    /// `a`: an array of anything. Any other value counts as an array of one.
    pub const ARRAY: Self = Self {
        item_types: u8::MAX,
        ..Self::of("mlbnsaof")
    };

    /// One argument, of any of the types that `letters` name.
    pub const fn of(letters: &str) -> Self {
        Self {
            types: mask(letters),
            item_types: 0,
            count: Count::One,
        }
    }

    /// `a<letter>`
    pub const fn array_of(letter: &str) -> Self {
        Self {
            item_types: mask(letter),
            ..Self::ARRAY
        }
    }

    /// `?`
    #[must_use]
    pub const fn optional(self) -> Self {
        Self {
            count: Count::Optional,
            ..self
        }
    }

    /// `-`
    #[must_use]
    pub const fn or_context(self) -> Self {
        Self {
            count: Count::OrContext,
            ..self
        }
    }

    /// `+`
    #[must_use]
    pub const fn many(self) -> Self {
        Self {
            count: Count::Many,
            ..self
        }
    }

    fn takes(self, item: &Item<'_>) -> bool {
        self.types & type_of(item) != 0
    }

    /// Whether each item of `array` has a type that it takes.
    #[inline]
    fn takes_items(self, run: &Evaluation<'_>, array: &Item<'_>) -> Result<bool> {
        if matches!(self.item_types, 0 | u8::MAX) {
            return Ok(true);
        }
        let items = array.elements();
        run.spend(items.len())?;
        Ok(items
            .iter()
            .all(|item| self.item_types & type_of(&item) != 0))
    }
}

impl<'a> Evaluation<'a> {
    /// Checks `arguments`, and gives others if the function is not to get them as they are.
    #[inline]
    pub(crate) fn conform(
        &self,
        name: &str,
        signature: &[Parameter],
        context: &Item<'a>,
        arguments: &[Item<'a>],
    ) -> Result<Option<Vec<Item<'a>>>> {
        let mut fits = arguments.len() <= signature.len();
        for (position, parameter) in signature.iter().enumerate() {
            fits &= match arguments.get(position) {
                None => parameter.count == Count::Optional,
                Some(_) if parameter.count == Count::Many => false,
                Some(argument) if parameter.item_types == 0 => parameter.takes(argument),
                Some(argument) => {
                    type_of(argument) & (ARRAY | UNDEFINED) != 0
                        && parameter.takes_items(self, argument)?
                }
            };
        }
        if fits {
            Ok(None)
        } else {
            self.rearrange(name, signature, context, arguments)
                .map(Some)
        }
    }

    fn rearrange(
        &self,
        name: &str,
        signature: &[Parameter],
        context: &Item<'a>,
        arguments: &[Item<'a>],
    ) -> Result<Vec<Item<'a>>> {
        let fault = |code, position: usize, problem: &str| {
            let dollar = if name.is_empty() { "the function" } else { "$" };
            Error::new(
                code,
                format_args!("argument {} of {dollar}{name} {problem}", position + 1),
            )
        };
        let shares = self.share(signature, arguments)?;
        let shares =
            shares.map_err(|position| fault("T0410", position, "does not match its signature"))?;
        let (mut given, mut conformed) = (arguments.iter().enumerate(), Vec::new());
        for (parameter, share) in signature.iter().zip(shares) {
            match (share, parameter.count) {
                (0, Count::OrContext) if parameter.takes(context) => {
                    conformed.push(context.clone());
                }
                (0, Count::OrContext) => {
                    let problem = "is missing, and the context has another type";
                    return Err(fault("T0411", conformed.len(), problem));
                }
                (0, _) => conformed.push(Item::Undefined),
                _ => {}
            }
            for (position, argument) in given.by_ref().take(share) {
                if !parameter.takes_items(self, argument)? {
                    return Err(fault("T0412", position, "has an item of the wrong type"));
                }
                let is_lone =
                    parameter.item_types != 0 && type_of(argument) & (ARRAY | UNDEFINED) == 0;
                conformed.push(if is_lone {
                    self.nested(argument.clone())?
                } else {
                    argument.clone()
                });
            }
        }
        Ok(conformed)
    }

    /// How many arguments each parameter gets, earlier ones taking all that they can, or else the
    /// position of the first argument that cannot be placed.
    fn share(
        &self,
        signature: &[Parameter],
        arguments: &[Item<'a>],
    ) -> Result<std::result::Result<Vec<usize>, usize>> {
        let least = |parameter: &Parameter| {
            usize::from(matches!(parameter.count, Count::One | Count::Many))
        };
        let (mut shares, mut placed, mut furthest) = (Vec::new(), 0, 0);
        loop {
            self.spend(1)?;
            if let Some(parameter) = signature.get(shares.len()) {
                let most = if parameter.count == Count::Many {
                    usize::MAX
                } else {
                    1
                };
                let rest = arguments[placed..].iter().take(most);
                let share = rest
                    .take_while(|argument| parameter.takes(argument))
                    .count();
                if share >= least(parameter) {
                    shares.push(share);
                    placed += share;
                    furthest = furthest.max(placed);
                    continue;
                }
            } else if placed == arguments.len() {
                return Ok(Ok(shares));
            }
            // The last parameter that can spare an argument gives one up.
            loop {
                let Some(share) = shares.pop() else {
                    return Ok(Err(furthest));
                };
                if share > least(&signature[shares.len()]) {
                    shares.push(share - 1);
                    placed -= 1;
                    break;
                }
                placed -= share;
            }
        }
    }
}
