//! `Value`'s own JSON reader and writer, beside `serde_json`'s for the same type.

use asl_benches::workload::{CARRY, ORDER, parse};
use asl_benches::{Case, Workload};
use asl_runtime::Value;

const SMALL: Workload = Workload::new("text_1kb", 0, |_| ORDER.input(), |_| parse(&ORDER.input()));
const LARGE: Workload = Workload::new(
    "text_200kb",
    0,
    |_| CARRY.input(),
    |_| parse(&CARRY.input()),
);

pub fn cases() -> Vec<Case> {
    let both = |workload| {
        [
            Case::bytes(workload, "own", async |text| {
                Ok(text.parse::<Value>()?.to_string())
            }),
            Case::bytes(workload, "serde_json", async |text| {
                Ok(serde_json::to_string(&serde_json::from_str::<Value>(
                    text,
                )?)?)
            }),
        ]
    };
    [SMALL, LARGE].into_iter().flat_map(both).collect()
}
