//! Functions on numbers.

use asl_primitives::entropy::JavaRandom;
use asl_value::Number;

use super::{NUMERIC, OBJECT, OPERAND, SUBJECT, TEXT};
use crate::eval::item::ItemView;
use crate::eval::number::{self, exact};
use crate::picture::{decimal, integer::IntegerPicture};
use crate::{Arguments, BuiltIn, Error, Item, Parameter, float, integer};

const NUMBERS: &[Parameter] = &[Parameter::array_of("n")];

pub static NUMBER: BuiltIn = BuiltIn::new(
    "number",
    &[Parameter::of("nsbm").or_context()],
    |_, arguments| {
        let item = arguments.item(0);
        let number = match item.view() {
            ItemView::Bool(value) => Some(exact(value.into())),
            ItemView::String(text) => read_number(text),
            _ => item.as_number(),
        };
        number
            .map(Item::Number)
            .ok_or_else(|| Error::bad_value("D3030", "$number needs a number's text", item))
    },
);

pub static ABS: BuiltIn = BuiltIn::new("abs", &[OPERAND], |_, arguments| {
    let value = operand(arguments);
    Ok(Item::Number(number::product(
        value,
        exact(if value.as_f64() < 0.0 { -1 } else { 1 }),
    )))
});

pub static FLOOR: BuiltIn = BuiltIn::new("floor", &[OPERAND], |_, arguments| {
    Ok(Item::Number(number::floor(operand(arguments))))
});

pub static CEIL: BuiltIn = BuiltIn::new("ceil", &[OPERAND], |_, arguments| {
    Ok(Item::Number(number::whole_by(
        operand(arguments),
        f64::ceil,
    )))
});

pub static ROUND: BuiltIn =
    BuiltIn::new("round", &[OPERAND, NUMERIC.optional()], |_, arguments| {
        Ok(Item::Number(number::round(
            operand(arguments),
            arguments.whole(1).unwrap_or(0),
        )))
    });

pub static POWER: BuiltIn = BuiltIn::new("power", &[OPERAND, NUMERIC], |_, arguments| {
    let (base, exponent) = (operand(arguments), arguments.number(1));
    let whole = || number::as_exact(base)?.checked_pow(exponent?.as_u64()?.try_into().ok()?);
    match (
        whole(),
        base.as_f64()
            .powf(exponent.map_or(f64::NAN, Number::as_f64)),
    ) {
        (Some(whole), _) => Ok(Item::Number(exact(whole))),
        (_, power) if power.is_finite() => Ok(float(power)),
        (_, power) => Err(Error::bad_value(
            "D3061",
            "the result of $power must be finite",
            &float(power),
        )),
    }
});

pub static SQRT: BuiltIn = BuiltIn::new("sqrt", &[OPERAND], |_, arguments| {
    match operand(arguments).as_f64() {
        ..0.0 => Err(Error::bad_value(
            "D3060",
            "the argument of $sqrt must not be negative",
            arguments.item(0),
        )),
        square => Ok(float(square.sqrt())),
    }
});

pub static RANDOM: BuiltIn = BuiltIn::new("random", &[NUMERIC.optional()], |run, arguments| {
    #[expect(clippy::cast_possible_truncation, reason = "any of the bits will do")]
    let seed = arguments.whole(0).unwrap_or_else(|| run.random() as i64);
    Ok(float(JavaRandom::new(seed).fraction()))
})
.taking_undefined();

pub static SUM: BuiltIn = BuiltIn::new("sum", NUMBERS, |_, arguments| {
    Ok(numbers(arguments)
        .reduce(number::sum)
        .map_or(integer(0), Item::Number))
});

pub static MAX: BuiltIn = BuiltIn::new("max", NUMBERS, |_, arguments| {
    Ok(numbers(arguments)
        .max()
        .map_or(Item::Undefined, Item::Number))
});

pub static MIN: BuiltIn = BuiltIn::new("min", NUMBERS, |_, arguments| {
    Ok(numbers(arguments)
        .min()
        .map_or(Item::Undefined, Item::Number))
});

pub static AVERAGE: BuiltIn = BuiltIn::new("average", NUMBERS, |_, arguments| {
    let count = exact(arguments.item(0).elements().len() as i128);
    let total = numbers(arguments).reduce(number::sum);
    Ok(total.map_or(Item::Undefined, |total| {
        Item::Number(number::quotient(total, count))
    }))
});

pub static FORMAT_BASE: BuiltIn = BuiltIn::new(
    "formatBase",
    &[OPERAND, NUMERIC.optional()],
    |run, arguments| {
        let radix = arguments
            .number(1)
            .map_or(10, |radix| number::truncate(number::round(radix, 0)));
        let Some(radix) = u32::try_from(radix)
            .ok()
            .filter(|radix| (2..=36).contains(radix))
        else {
            return Err(Error::bad_value(
                "D3100",
                "the radix must be from 2 to 36",
                arguments.item(1),
            ));
        };
        let value = number::round(operand(arguments), 0);
        let whole =
            number::as_exact(value).or_else(|| format!("{:.0}", value.as_f64()).parse().ok());
        let whole = whole.ok_or_else(|| number::out_of_range(value))?;
        let quotients = std::iter::successors(Some(whole.unsigned_abs()), |rest| {
            Some(rest / u128::from(radix)).filter(|&rest| rest > 0)
        });
        let digits = quotients.filter_map(|rest| {
            char::from_digit((rest % u128::from(radix)).try_into().ok()?, radix)
        });
        let reversed: Vec<char> = digits.chain((whole < 0).then_some('-')).collect();
        run.string(&reversed.iter().rev().collect::<String>())
    },
);

pub static FORMAT_NUMBER: BuiltIn = BuiltIn::new(
    "formatNumber",
    &[OPERAND, TEXT, OBJECT.optional()],
    |run, arguments| {
        run.string(&decimal::format(
            run,
            operand(arguments),
            arguments.text(1),
            arguments.item(2),
        )?)
    },
);

pub static FORMAT_INTEGER: BuiltIn =
    BuiltIn::new("formatInteger", &[OPERAND, TEXT], |run, arguments| {
        run.string(
            &IntegerPicture::parse(run, arguments.text(1))?
                .format(number::floor(operand(arguments)))?,
        )
    });

pub static PARSE_INTEGER: BuiltIn =
    BuiltIn::new("parseInteger", &[SUBJECT, TEXT], |run, arguments| {
        let number = IntegerPicture::parse(run, arguments.text(1))?.read(arguments.text(0));
        Ok(match number {
            Some(number) => Item::Number(number),
            None if run.host.follows_aws() => float(f64::NAN),
            None => Item::Undefined,
        })
    });

fn operand(arguments: Arguments<'_, '_>) -> Number {
    arguments.number(0).unwrap_or(exact(0))
}

fn numbers(arguments: Arguments<'_, '_>) -> impl Iterator<Item = Number> {
    arguments
        .item(0)
        .elements()
        .iter()
        .filter_map(|item| item.as_number())
}

/// A JSON number, which may have leading zeros, or one that starts with `0x`, `0o` or `0b`.
fn read_number(text: &str) -> Option<Number> {
    let radix = match text.get(..2) {
        Some("0x" | "0X") => 16,
        Some("0o" | "0O") => 8,
        Some("0b" | "0B") => 2,
        _ => {
            let mantissa = text
                .strip_prefix('-')
                .unwrap_or(text)
                .split(['e', 'E'])
                .next()?;
            let is_digits =
                |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
            return mantissa
                .split('.')
                .all(is_digits)
                .then(|| number::parse(text))?;
        }
    };
    let digits = Some(&text[2..]).filter(|digits| !digits.starts_with(['+', '-']))?;
    i128::from_str_radix(digits, radix).ok().map(exact)
}
