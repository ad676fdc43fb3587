//! The workloads in `rustack-stepfunctions-core`, which has no JSONata.
//!
//! Its scheduler is driven directly, without the actors and the history of its server.

use std::sync::Arc;
use std::time::Instant;

use asl_benches::workload::{CARRY, COUNTER, FANOUT, FORK, ORDER};
use asl_benches::{Case, Result, handlers, worker};
use rustack_stepfunctions_core::{
    AslCompiler, ClockSample, CompiledMachine, DriverStep, EvaluationContext, ExecutionDriver,
    ExecutionLimits, ExecutionOutcome, FrameLimits, FrameScheduler, FrameUpdate, Payload,
    StateSupport, SystemUuidSource, TaskSupport, TenantScope,
};
use serde_json::{Value, json};

fn main() -> Result {
    let compiler = AslCompiler::new(
        TenantScope::new("aws", "us-east-1", "123456789012")?,
        TaskSupport::Lambda,
    )
    .with_state_support(StateSupport::Structured);
    let mut cases = Vec::new();
    for workload in [ORDER, COUNTER, FANOUT, CARRY, FORK] {
        let folder = env!("CARGO_MANIFEST_DIR");
        let definition =
            std::fs::read(format!("{folder}/../workloads/{}.asl.json", workload.name))?;
        let machine = compiler.compile(&definition)?.machine().clone();
        let case = Case::bytes(workload, "interpreter", async move |text| {
            run(&machine, text)
        });
        cases.push(case.slow());
    }
    worker::serve(&cases, &std::env::args().skip(2).collect::<Vec<_>>())
}

fn run(machine: &Arc<CompiledMachine>, input: &str) -> Result<String> {
    let now = ClockSample::new(Instant::now(), chrono::Utc::now());
    let driver = ExecutionDriver::for_structured_owner(
        machine.clone(),
        Payload::parse(input.as_bytes())?,
        EvaluationContext::from_value(&json!({"Execution": {"Id": "bench"}}))?,
        now,
        ExecutionLimits::default(),
    )?;
    let mut scheduler = FrameScheduler::new(driver, Arc::default(), FrameLimits::default())?;
    let mut source = SystemUuidSource::default();
    loop {
        match scheduler.advance(now, &mut source) {
            FrameUpdate::Transition(transition) => {
                if let (DriverStep::Dispatch(task), Some(call)) =
                    (transition.step(), transition.call())
                {
                    let state = transition.machine().state_name(task.state())?;
                    let result =
                        handler(state)(task.parameters().value()).ok_or("a bad request")?;
                    scheduler.complete(
                        call,
                        Ok(Payload::from_value(&result)?),
                        now,
                        &mut source,
                    )?;
                    scheduler.retired(call)?;
                }
            }
            FrameUpdate::Settled(outcome) => {
                let ExecutionOutcome::Succeeded(output) = &*outcome else {
                    return Err(format!("it ended as {outcome:?}").into());
                };
                return Ok(String::from_utf8(output.original_bytes().to_vec())?);
            }
            FrameUpdate::Park { .. } => return Err("it waits for something".into()),
            _ => {}
        }
    }
}

fn handler(state: &str) -> fn(&Value) -> Option<Value> {
    match state {
        "Validate" => handlers::validate,
        "Charge" => handlers::charge,
        "Reserve" => handlers::reserve,
        "Ship" => handlers::ship,
        "Price" => handlers::price,
        _ => handlers::inc,
    }
}
