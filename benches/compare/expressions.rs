//! The five JSONata expressions, each as the only state of a workflow.

use asl_benches::Case;
use asl_benches::expression::{COMPARISON, CONCATENATION, CONDITION, CONSTANT, OBJECT, PATH};
use asl_runtime::{Value, asl};

/// The input is kept, so that dropping it is not counted.
macro_rules! case {
    ($workload:ident, $output:literal) => {{
        asl! {
            mod flow = {
                "QueryLanguage": "JSONata",
                "StartAt": "Evaluate",
                "States": {"Evaluate": {"Type": "Succeed", "Output": $output}}
            };
        }
        let workflow = flow::Workflow::new(());
        Case::parsed(
            $workload,
            "compiled",
            |text| Ok(text.parse()?),
            async move |input: Value| Ok((workflow.run(input.clone()).await?, input)),
            |(output, _)| Ok(output.to_string()),
        )
    }};
}

pub fn cases() -> [Case; 6] {
    [
        case!(CONSTANT, 0),
        case!(PATH, "{% $states.input.shipping.address.city %}"),
        case!(
            CONCATENATION,
            "{% $states.input.customer.name & ' <' & $states.input.customer.email & '>' %}"
        ),
        case!(
            CONDITION,
            "{% $states.input.customer.tier = 'gold' ? $states.input.shipping.method : 'standard' %}"
        ),
        case!(COMPARISON, "{% $states.input.total > 100 %}"),
        case!(
            OBJECT,
            "{% {'id': $states.input.orderId, 'email': $states.input.customer.email, 'total': $states.input.total} %}"
        ),
    ]
}
