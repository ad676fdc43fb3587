#![deny(deprecated)]

asl_runtime::asl! {
    mod warned = {
        "StartAt": "A",
        "States": { "A": { "Type": "Succeed" }, "B": { "Type": "Succeed" } }
    };
}

asl_runtime::asl! {
    #[asl(allow(unreachable_state))]
    mod allowed = {
        "StartAt": "A",
        "States": { "A": { "Type": "Succeed" }, "B": { "Type": "Succeed" } }
    };
}

fn main() {}
