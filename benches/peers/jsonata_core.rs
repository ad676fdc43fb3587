//! The five expressions in `jsonata-core`, compiled beforehand and given its own values.

use asl_benches::{Case, Result, expression, worker};
use jsonata_core::expression::Expression;
use jsonata_core::value::JValue;

fn main() -> Result {
    let mut cases = Vec::new();
    for (workload, text) in expression::ALL {
        let expression = Expression::compile(text).map_err(|error| error.to_string())?;
        cases.push(Case::parsed(
            workload,
            "jsonata-core",
            |text| Ok(JValue::from_json_str(text)?),
            async move |input| {
                let output = expression.evaluate(&input);
                Ok((output.map_err(|error| error.to_string())?, input))
            },
            |(output, _)| Ok(output.to_json_string()?),
        ));
    }
    worker::serve(&cases, &std::env::args().skip(2).collect::<Vec<_>>())
}
