//! What the intrinsic functions take and give.

use super::evaluator::Evaluator;
use super::{Kinds, Shape, Step};
use crate::ir::{Call, Intrinsic};

impl<'m> Evaluator<'_, '_, 'm> {
    pub fn call(&mut self, call: &'m Call) -> Shape<'m> {
        let (name, parameters) = signature(call.function);
        let arguments = call.arguments.iter().enumerate();
        let arguments: Vec<_> = arguments
            .map(|(index, argument)| match parameters.get(index) {
                Some(&kinds) if kinds != Kinds::ANY => self.of_kind(argument, kinds, name),
                _ => self.value(argument),
            })
            .collect();
        let item = || {
            let item = arguments.first().and_then(|items| items.select(Step::Each));
            item.map_or(Shape::Unknown, |item| item.shape)
        };
        match call.function {
            Intrinsic::Array => Shape::tuple(arguments),
            Intrinsic::ArrayContains => Shape::Scalar(Kinds::BOOL),
            Intrinsic::ArrayLength | Intrinsic::MathAdd | Intrinsic::MathRandom => {
                Shape::Scalar(Kinds::NUMBER)
            }
            Intrinsic::ArrayPartition => Shape::array(Shape::array(item())),
            Intrinsic::ArrayRange => Shape::array(Shape::Scalar(Kinds::NUMBER)),
            Intrinsic::ArrayUnique => Shape::array(item()),
            Intrinsic::StringSplit => Shape::array(Shape::Scalar(Kinds::STRING)),
            // An index past the end gives null.
            Intrinsic::ArrayGetItem => item().join(&Shape::Scalar(Kinds::NULL)),
            Intrinsic::JsonMerge => match &arguments[..] {
                [first, second, Shape::Bool(false)] => first.merge(second),
                _ => Shape::Unknown,
            },
            Intrinsic::StringToJson => Shape::Unknown,
            Intrinsic::Base64Decode
            | Intrinsic::Base64Encode
            | Intrinsic::Format
            | Intrinsic::Hash
            | Intrinsic::JsonToString
            | Intrinsic::Uuid => Shape::Scalar(Kinds::STRING),
        }
    }
}

/// Its name, and what its leading arguments must be.
fn signature(function: Intrinsic) -> (&'static str, &'static [Kinds]) {
    const ARRAY: Kinds = Kinds::ARRAY;
    const NUMBER: Kinds = Kinds::NUMBER;
    const OBJECT: Kinds = Kinds::OBJECT;
    const STRING: Kinds = Kinds::STRING;
    match function {
        Intrinsic::Array | Intrinsic::JsonToString | Intrinsic::Uuid => ("", &[]),
        Intrinsic::ArrayContains => ("`States.ArrayContains`", &[ARRAY]),
        Intrinsic::ArrayGetItem => ("`States.ArrayGetItem`", &[ARRAY, NUMBER]),
        Intrinsic::ArrayLength => ("`States.ArrayLength`", &[ARRAY]),
        Intrinsic::ArrayPartition => ("`States.ArrayPartition`", &[ARRAY, NUMBER]),
        Intrinsic::ArrayRange => ("`States.ArrayRange`", &[NUMBER; 3]),
        Intrinsic::ArrayUnique => ("`States.ArrayUnique`", &[ARRAY]),
        Intrinsic::Base64Decode => ("`States.Base64Decode`", &[STRING]),
        Intrinsic::Base64Encode => ("`States.Base64Encode`", &[STRING]),
        Intrinsic::Format => ("`States.Format`", &[STRING]),
        Intrinsic::Hash => ("`States.Hash`", &[Kinds::ANY, STRING]),
        Intrinsic::JsonMerge => ("`States.JsonMerge`", &[OBJECT, OBJECT, Kinds::BOOL]),
        Intrinsic::MathAdd => ("`States.MathAdd`", &[NUMBER; 2]),
        Intrinsic::MathRandom => ("`States.MathRandom`", &[NUMBER; 3]),
        Intrinsic::StringSplit => ("`States.StringSplit`", &[STRING; 2]),
        Intrinsic::StringToJson => ("`States.StringToJson`", &[STRING]),
    }
}
