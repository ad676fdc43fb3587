//! An execution keeps the results of the release that began it.

use asl_durable::engine::{Decider, Decision, Policy, Record, Registry, Revision};
use asl_runtime::{Untyped, asl};

use crate::json;
use crate::workflows::Worker;

asl! {
    #[asl(dialect = "aws")]
    mod texts = {"StartAt": "Send", "States": {"Send": {
        "Type": "Task", "Resource": "arn:aws:lambda:us-east-1:000000000000:function:send", "End": true,
        "Parameters": {"float.$": "States.JsonToString($)", "time.$": "$$.State.EnteredTime"}
    }}};
}

#[test]
fn the_aws_dialect_writes_text_as_it_did_when_the_execution_began() {
    let mut registry = Registry::default();
    registry.add(&texts::Workflow::new(Untyped(Worker::default())));
    for (revision, float, time) in [
        (Revision::First, "1e+21", "1970-01-01T00:00:00.000Z"),
        (Revision::LATEST, "1.0E21", "1970-01-01T00:00:00Z"),
    ] {
        let (pin, policy) = (
            registry.current("texts").unwrap(),
            Policy {
                revision,
                ..Policy::default()
            },
        );
        let record = Record::new(pin, "run".into(), json("1e21"), "seed".into(), policy);
        let (_, batch) = Decider::start(&registry, record, 0).unwrap();
        let Some(Decision::ScheduleTask(_, request)) = batch.decisions.last() else {
            panic!("{batch:?}")
        };
        assert_eq!(request.input()["float"], float);
        assert_eq!(request.input()["time"], time);
    }
}
