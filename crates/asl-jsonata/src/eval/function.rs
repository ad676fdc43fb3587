//! Functions as values, and calling them.

use std::rc::Rc;

use asl_value::{Number, Value};

use super::regex::Search;
use super::{Error, Evaluation, Item, Parameter, Result};

/// What a call costs besides the function's own body.
const CALL_WEIGHT: usize = 16;

type Body = for<'a> fn(&Evaluation<'a>, Arguments<'_, 'a>) -> Result<Item<'a>>;

/// A function of the library.
pub struct BuiltIn {
    name: &'static str,
    signature: &'static [Parameter],
    /// How many arguments a higher-order function offers it.
    arity: usize,
    /// Whether its body runs for an undefined first argument. If not, the result is undefined.
    takes_undefined: bool,
    body: Body,
}

/// A function that an expression makes. The only items that it may own are strings.
pub struct Closure<'a> {
    arity: usize,
    weight: usize,
    signature: Option<&'static [Parameter]>,
    /// Set for a regular expression, which the library can use without calling it.
    pub(crate) pattern: Option<&'static dyn Search>,
    body: Box<ClosureBody<'a>>,
}

type ClosureBody<'a> = dyn Fn(&Evaluation<'a>, Arguments<'_, 'a>) -> Result<Item<'a>> + 'a;

pub struct TailCall<'a> {
    function: Item<'a>,
    context: Item<'a>,
    arguments: Vec<Item<'a>>,
}

/// The arguments of a call. Those past the end are undefined.
#[derive(Clone, Copy)]
pub struct Arguments<'i, 'a>(pub(crate) &'i [Item<'a>]);

impl BuiltIn {
    pub(crate) const fn new(
        name: &'static str,
        signature: &'static [Parameter],
        body: Body,
    ) -> Self {
        Self {
            name,
            signature,
            arity: signature.len(),
            takes_undefined: false,
            body,
        }
    }

    pub(crate) const fn taking_undefined(self) -> Self {
        Self {
            takes_undefined: true,
            ..self
        }
    }

    pub(crate) const fn with_arity(self, arity: usize) -> Self {
        Self { arity, ..self }
    }

    /// The function, unless a workflow variable of its name has been assigned.
    pub fn unless<'a>(&'static self, variable: Option<&'a Value>) -> Item<'a> {
        variable.map_or(Item::BuiltIn(self), Item::Borrowed)
    }
}

impl<'a> Closure<'a> {
    pub(crate) fn new(arity: usize, weight: usize, body: Box<ClosureBody<'a>>) -> Self {
        Self {
            arity,
            weight: weight + CALL_WEIGHT,
            signature: None,
            pattern: None,
            body,
        }
    }
}

impl<'i, 'a> Arguments<'i, 'a> {
    /// The value for a parameter.
    pub fn get(self, position: usize) -> Item<'a> {
        self.0.get(position).cloned().unwrap_or_default().settle()
    }

    #[inline]
    pub(crate) fn item(self, position: usize) -> &'i Item<'a> {
        self.0.get(position).unwrap_or(const { &Item::Undefined })
    }

    pub(crate) fn string(self, position: usize) -> Option<&'i str> {
        self.item(position).as_str()
    }

    /// A string, which is empty if it is undefined.
    pub(crate) fn text(self, position: usize) -> &'i str {
        self.string(position).unwrap_or_default()
    }

    pub(crate) fn number(self, position: usize) -> Option<Number> {
        self.item(position).as_number()
    }

    /// A number, cut toward zero.
    pub(crate) fn whole(self, position: usize) -> Option<i64> {
        self.number(position).map(super::number::truncate)
    }
}

impl Item<'_> {
    /// Passes on what `name(...)` found, and otherwise points out that `$name` exists.
    pub fn or_suggest(self, code: &'static str, name: &str) -> Result<Self> {
        if self.is_undefined() {
            return Err(Error::new(
                code,
                format_args!("`{name}` is no function; did you mean `${name}`?"),
            ));
        }
        Ok(self)
    }

    /// A call that is the last thing a function does, for its caller to make.
    #[must_use]
    pub fn tail_call(self, context: &Self, arguments: &[Self]) -> Self {
        let (context, arguments) = (context.clone(), arguments.to_vec());
        Self::TailCall(Rc::new(TailCall {
            function: self,
            context,
            arguments,
        }))
    }

    pub(crate) fn arity(&self) -> usize {
        match self {
            Self::BuiltIn(function) => function.arity,
            Self::Closure(function) => function.arity,
            _ => 0,
        }
    }
}

impl<'a> Evaluation<'a> {
    /// `function(...) {...}`. `weight` grows with the size of its body.
    pub fn lambda(
        &self,
        arity: usize,
        weight: usize,
        signature: Option<&'static [Parameter]>,
        body: Box<ClosureBody<'a>>,
    ) -> Result<Item<'a>> {
        self.closure(Closure {
            signature,
            ..Closure::new(arity, weight, body)
        })
    }

    /// Calls a built-in function that is known by name.
    pub fn invoke(
        &self,
        function: &BuiltIn,
        context: &Item<'a>,
        arguments: &[Item<'a>],
    ) -> Result<Item<'a>> {
        let conformed = self.conform(function.name, function.signature, context, arguments)?;
        let arguments = Arguments(conformed.as_deref().unwrap_or(arguments));
        if !function.takes_undefined && arguments.item(0).is_undefined() {
            return Ok(Item::Undefined);
        }
        // Strings are counted as read here, so that each function need not count them.
        for text in arguments.0.iter().filter_map(Item::as_str) {
            self.scan(text.len())?;
        }
        (function.body)(self, arguments)
    }

    /// Calls whatever `function` is.
    pub fn call(
        &self,
        function: &Item<'a>,
        context: &Item<'a>,
        arguments: &[Item<'a>],
    ) -> Result<Item<'a>> {
        let mut result = self.enter(function, context, arguments)?;
        while let Item::TailCall(next) = result {
            result = self.enter(&next.function, &next.context, &next.arguments)?;
        }
        Ok(result)
    }

    /// `value ~> function`, which chains the two if `value` is a function too.
    pub fn pipe(&self, value: Item<'a>, function: Item<'a>) -> Result<Item<'a>> {
        if !function.is_function() {
            return Err(Error::bad_value(
                "T2006",
                "the right side of `~>` must be a function",
                &function,
            ));
        }
        if !value.is_function() {
            return self.call(&function, &Item::NULL, &[value]);
        }
        let (first, second) = (self.slot(value)?, self.slot(function)?);
        self.lambda(
            1,
            0,
            None,
            Box::new(move |run, arguments| {
                let between = run.call(&run.load(first), &Item::NULL, &[arguments.get(0)])?;
                Ok(run.load(second).tail_call(&Item::NULL, &[between.settle()]))
            }),
        )
    }

    /// `function(..., ?, ...)`, where `None` is a placeholder.
    pub fn partial(&self, function: Item<'a>, arguments: &[Option<Item<'a>>]) -> Result<Item<'a>> {
        if !function.is_function() {
            return Err(Error::bad_value(
                "T1008",
                "what is partially applied must be a function",
                &function,
            ));
        }
        let function = self.slot(function)?;
        let slots = arguments
            .iter()
            .map(|given| given.clone().map(|item| self.slot(item)).transpose());
        let slots: Vec<_> = slots.collect::<Result<_>>()?;
        let arity = slots.iter().filter(|slot| slot.is_none()).count();
        self.lambda(
            arity,
            slots.len(),
            None,
            Box::new(move |run, arguments| {
                let mut rest = arguments.0.iter().cloned();
                let all = slots.iter().map(|slot| match slot {
                    Some(slot) => run.load(*slot),
                    None => rest.next().unwrap_or_default(),
                });
                Ok(run
                    .load(function)
                    .tail_call(&Item::NULL, &all.collect::<Vec<_>>()))
            }),
        )
    }

    pub(crate) fn closure(&self, closure: Closure<'a>) -> Result<Item<'a>> {
        self.allocate(size_of::<Closure<'_>>() + size_of_val(&*closure.body))?;
        Ok(Item::Closure(Rc::new(closure)))
    }

    /// Calls a function for a higher-order one, with as many of `arguments` as it asks for.
    pub(crate) fn offer(&self, function: &Item<'a>, arguments: &[Item<'a>]) -> Result<Item<'a>> {
        self.call(
            function,
            &Item::NULL,
            &arguments[..function.arity().clamp(1, arguments.len())],
        )
    }

    fn enter(
        &self,
        function: &Item<'a>,
        context: &Item<'a>,
        arguments: &[Item<'a>],
    ) -> Result<Item<'a>> {
        match function {
            Item::BuiltIn(function) => {
                self.nest(CALL_WEIGHT, || self.invoke(function, context, arguments))
            }
            Item::Closure(function) => {
                let conformed = match function.signature {
                    Some(signature) => self.conform("", signature, context, arguments)?,
                    None => None,
                };
                let arguments = Arguments(conformed.as_deref().unwrap_or(arguments));
                self.nest(function.weight, || (function.body)(self, arguments))
            }
            _ => Err(Error::new("T1006", "Attempted to invoke a non-function")),
        }
    }
}
