//! Functions on time, which is in milliseconds since the Unix epoch.

use super::{OPERAND, SUBJECT, TEXT};
use crate::picture::{date, read_date};
use crate::{BuiltIn, Error, Item, integer};

pub static MILLIS: BuiltIn =
    BuiltIn::new("millis", &[], |run, _| Ok(integer(run.now()))).taking_undefined();

pub static NOW: BuiltIn = BuiltIn::new(
    "now",
    &[TEXT.optional(), TEXT.optional()],
    |run, arguments| {
        run.string(&date::format(
            run,
            run.now(),
            arguments.string(0),
            arguments.string(1),
        )?)
    },
)
.taking_undefined();

pub static FROM_MILLIS: BuiltIn = BuiltIn::new(
    "fromMillis",
    &[OPERAND, TEXT.optional(), TEXT.optional()],
    |run, arguments| {
        let millis = arguments.whole(0).unwrap_or(0);
        run.string(&date::format(
            run,
            millis,
            arguments.string(1),
            arguments.string(2),
        )?)
    },
);

pub static TO_MILLIS: BuiltIn =
    BuiltIn::new("toMillis", &[SUBJECT, TEXT.optional()], |run, arguments| {
        let text = arguments.text(0);
        if let Some(picture) = arguments.string(1) {
            return Ok(read_date::by_picture(run, text, picture)?.map_or(Item::Undefined, integer));
        }
        let rule = "without a picture, $toMillis needs an ISO 8601 timestamp";
        read_date::iso_8601(text)
            .map(integer)
            .ok_or_else(|| Error::bad_value("D3110", rule, arguments.item(0)))
    });
