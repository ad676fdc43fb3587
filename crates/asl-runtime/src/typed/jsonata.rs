//! JSONata's paths and operators, on parts. For all but the plainest operands each calls the
//! driver's own.

use std::cmp::Ordering;

use asl_jsonata as j;
use asl_value::projection::{Part, Project, Step, Steps};

use super::functions::{compare_numbers, join_plain};
use super::{Operands, Thread};
use crate::Value;
use crate::value::Number;

/// A path of names, which apply to each item of an array that they meet.
#[derive(Clone, Copy)]
pub struct Names<const N: usize>(pub &'static [&'static str; N]);

/// What an operator gives.
#[derive(Clone, Copy, Default)]
pub enum Scalar {
    #[default]
    Undefined,
    Null,
    Bool(bool),
    Number(Number),
}

impl<const N: usize> Steps for Names<N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow<'a>(self, mut part: Part<'a, 'a>) -> Part<'a, 'a> {
        // A loop would be unrolled too late for the calls in it to be inlined.
        macro_rules! steps {
            ($($index:literal)*) => {$(
                if let Some(name) = self.0.get($index) {
                    part = if part.count().is_some() { Part::Unknown } else { part.member(name) };
                }
            )*};
        }
        steps!(0 1 2 3 4 5);
        if N > 6 { Part::Unknown } else { part }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow_mut(self, mut whole: &mut dyn Project) -> Option<&mut dyn Project> {
        macro_rules! steps {
            ($($index:literal)*) => {$(
                if let Some(name) = self.0.get($index) {
                    whole = whole.member_mut(name)?;
                }
            )*};
        }
        steps!(0 1 2 3 4 5);
        self.0
            .iter()
            .skip(6)
            .try_fold(whole, |whole, name| whole.member_mut(name))
    }

    fn push_to(self, steps: &mut Vec<Step>) {
        steps.push(Step::Names(self.0, follow_names));
    }
}

fn follow_names(value: &Value, names: &[&str]) -> Option<Value> {
    /// A path of names asks nothing of its execution.
    struct Unused;

    impl asl_primitives::entropy::Entropy for Unused {
        fn now(&self) -> i64 {
            0
        }
        fn random(&self) -> u128 {
            0
        }
    }

    impl j::Host for Unused {
        fn follows_aws(&self) -> bool {
            false
        }
        fn counts_scanning(&self) -> bool {
            false
        }
    }

    j::select(&Unused, Some(value), names).ok().flatten()
}

impl Scalar {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(part: Part<'_, '_>) -> Option<Self> {
        match part {
            Part::Absent => Some(Self::Undefined),
            Part::Null => Some(Self::Null),
            Part::Bool(flag) => Some(Self::Bool(flag)),
            _ => part.as_number().map(Self::Number),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn part<'a, 't>(self) -> Part<'a, 't> {
        match self {
            Self::Undefined => Part::Absent,
            Self::Null => Part::Null,
            Self::Bool(flag) => Part::Bool(flag),
            Self::Number(number) => Part::number(number),
        }
    }
}

/// `$count`
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn count<'a, 't>(part: Part<'_, '_>) -> Part<'a, 't> {
    Part::Unsigned(part.count().unwrap_or(part.is_present().into()) as u64)
}

/// One of JSONata's own operators. `None` in its place stands for an error.
type Operator =
    for<'a> fn(&j::Evaluation<'a>, &j::Item<'a>, &j::Item<'a>) -> j::Result<j::Item<'a>>;

/// Each row is a method, what it gives for plain operands, and the operator for the others.
macro_rules! operators {
    ($($name:ident($left:ident, $right:ident) = $plain:expr, $operator:expr;)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn $name<'a, 't>(&self, $left: Part<'_, '_>, $right: Part<'_, '_>) -> Option<Part<'a, 't>> {
            match $plain {
                Some(result) => Some(result),
                None => self.apply($left, $right, $operator).map(Scalar::part),
            }
        }
    )*};
}

impl Thread<'_> {
    operators! {
        add(left, right) = integers(left, right, i64::checked_add), |_, a, b| j::add(a, b);
        subtract(left, right) = integers(left, right, i64::checked_sub), |_, a, b| j::subtract(a, b);
        multiply(left, right) = integers(left, right, i64::checked_mul), |_, a, b| j::multiply(a, b);
        divide(left, right) = None, |_, a, b| j::divide(a, b);
        remainder(left, right) = integers(left, right, i64::checked_rem), |_, a, b| j::remainder(a, b);
        equal(left, right) = same(left, right).map(Part::Bool), |run, a, b| run.equal(a, b).map(j::Item::Bool);
        unequal(left, right) = same(left, right).map(|it| Part::Bool(!it)), |run, a, b| run.unequal(a, b).map(j::Item::Bool);
        less(left, right) = ordered(left, right, Ordering::is_lt), |run, a, b| run.less(a, b);
        at_most(left, right) = ordered(left, right, Ordering::is_le), |run, a, b| run.at_most(a, b);
        greater(left, right) = ordered(left, right, Ordering::is_gt), |run, a, b| run.greater(a, b);
        at_least(left, right) = ordered(left, right, Ordering::is_ge), |run, a, b| run.at_least(a, b);
    }

    /// Whether an operand of `and` or `or` counts as true.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn truth(&self, part: Part<'_, '_>) -> Option<bool> {
        let cast: Operator = |run, it, _| run.truth(it).map(j::Item::Bool);
        part.as_bool()
            .or_else(|| self.apply(part, Part::Absent, cast)?.part().as_bool())
    }

    /// A run of `&`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn concatenate(&self, pieces: &[Part<'_, '_>]) -> Option<String> {
        join_plain(pieces).or_else(|| self.concatenate_anything(pieces))
    }

    #[cold]
    fn concatenate_anything(&self, pieces: &[Part<'_, '_>]) -> Option<String> {
        let values: Vec<_> = pieces.iter().map(|piece| piece.value()).collect();
        let text = self.run_jsonata(&values, |run, items| run.concatenate(items));
        text??.as_str().map(str::to_owned)
    }

    #[inline(never)]
    fn apply(&self, left: Part<'_, '_>, right: Part<'_, '_>, operator: Operator) -> Option<Scalar> {
        let values = [left.value(), right.value()];
        match self.run_jsonata(&values, |run, items| operator(run, &items[0], &items[1]))? {
            Some(value) => Scalar::of(Part::scalar(&value)?),
            None => Some(Scalar::Undefined),
        }
    }

    /// `None` for an error, and `Some(None)` for undefined.
    #[expect(clippy::option_option, reason = "the driver words the error")]
    fn run_jsonata(
        &self,
        values: &[Option<Value>],
        body: impl for<'a> Fn(&j::Evaluation<'a>, &[j::Item<'a>]) -> j::Result<j::Item<'a>>,
    ) -> Option<Option<Value>> {
        let mut result = None;
        self.with_cx(Operands::default(), &mut |cx, _, _| {
            cx.charge(
                values.iter().flatten().map(Value::json_len).sum::<usize>()
                    / crate::budget::BYTES_PER_UNIT,
            );
            let run = j::Evaluation::new(cx);
            let items: Vec<_> = values.iter().map(|it| j::variable(it.as_ref())).collect();
            result = body(&run, &items).and_then(|item| run.finish(item)).ok();
        });
        result
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn integers<'a, 't>(
    left: Part<'_, '_>,
    right: Part<'_, '_>,
    operation: impl Fn(i64, i64) -> Option<i64>,
) -> Option<Part<'a, 't>> {
    operation(left.as_integer()?, right.as_integer()?).map(Part::Int)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn same(left: Part<'_, '_>, right: Part<'_, '_>) -> Option<bool> {
    match (
        left.as_str(),
        right.as_str(),
        left.as_bool(),
        right.as_bool(),
    ) {
        (Some(left), Some(right), ..) => Some(left == right),
        (.., Some(left), Some(right)) => Some(left == right),
        _ => compare_numbers(left, right).map(Ordering::is_eq),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn ordered<'a, 't>(
    left: Part<'_, '_>,
    right: Part<'_, '_>,
    holds: impl Fn(Ordering) -> bool,
) -> Option<Part<'a, 't>> {
    compare_numbers(left, right).map(|order| Part::Bool(holds(order)))
}
