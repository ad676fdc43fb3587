//! Fused loops.

use std::time::Duration;

use asl_runtime::{Limits, Status, asl};
use fastrand::Rng;

include!(concat!(env!("OUT_DIR"), "/loops.rs"));

const INPUTS: u32 = 25;

#[tokio::test(start_paused = true)]
async fn random_loops_run_the_same() {
    let mut rng = Rng::with_seed(2);
    let roomy = Limits::default().payload_bytes(2048);
    let (mut ended, mut fused, mut fused_then_failed, mut over_limit) = (0, 0, 0, 0);
    for pair in pairs() {
        for _ in 0..INPUTS {
            let input = input(&mut rng);
            let limits = match rng.u8(..8) {
                0 | 1 => Limits::default().payload_bytes(input.len() + rng.usize(..12)),
                2 => Limits::default().payload_bytes(input.len() + rng.usize(..400)),
                3 => roomy.history_events(Some(rng.u64(10..900))),
                _ => roomy,
            };
            let Some([on, off]) = pair.compare(&input, limits) else {
                continue;
            };
            // A thread yields after so many states, so fewer polls mean that states were skipped.
            let skipped = on.polls < off.polls;
            let error = on.seen.0.err();
            ended += 1;
            fused += u32::from(skipped);
            fused_then_failed += u32::from(skipped && error.is_some());
            over_limit += u32::from(error.is_some_and(|error| error.contains("DataLimitExceeded")));
        }
    }
    println!(
        "{ended} runs: {fused} fused, {fused_then_failed} of those failed, {over_limit} too large"
    );
    assert!(fused > ended / 50 && fused_then_failed > 0 && over_limit > 0);
}

fn input(rng: &mut Rng) -> String {
    let turns = [0, 1, 3, 20, 150, 300, 400][rng.usize(..7)];
    let start = match rng.u8(..8) {
        // The last turn overflows unless it lands on the limit.
        0 | 1 => i64::from(i32::MAX) - turns,
        2 => i64::from(i32::MAX) - rng.i64(0..400),
        3 => -turns,
        _ => 0,
    };
    let [a, b, x, y, item] = [(); 5].map(|()| leaf(rng));
    let text = [r#""go""#, r#""stop, and at some length""#, "[\"go\"]", "3"][rng.usize(..7) % 4];
    let mut members = [
        format!(r#""a":{a}"#),
        format!(r#""b":{b}"#),
        format!(r#""flag":{}"#, ["true", "false", "1"][rng.usize(..8) % 3]),
        format!(r#""i":{start}"#),
        format!(r#""limit":{}"#, start + turns),
        format!(r#""list":[7,{item}]"#),
        format!(r#""n":{{"x":{x},"y":{y}}}"#),
        format!(r#""text":{text}"#),
    ];
    if rng.bool() {
        rng.shuffle(&mut members);
    }
    format!("{{{}}}", members.join(","))
}

/// Mostly a small integer.
fn leaf(rng: &mut Rng) -> String {
    let near = rng.i64(0..600);
    match rng.u8(..40) {
        0 | 1 => (i64::from(i32::MAX) - near).to_string(),
        2 => (i64::from(i32::MIN) + near).to_string(),
        3 => (i64::MAX - near).to_string(),
        4 => ((1 << 53) - near).to_string(),
        5 => ["2.0", "2.5", "-0.0", "null", r#""7""#, "[1]", "{}"][rng.usize(..7)].into(),
        _ => rng.i32(-9..10).to_string(),
    }
}

asl! {
    mod spin = {
        "StartAt": "More",
        "TimeoutSeconds": 1,
        "States": {
            "More": {
                "Type": "Choice",
                "Choices": [{"Variable": "$.i", "NumericLessThanPath": "$.limit", "Next": "Add"}],
                "Default": "Done"
            },
            "Add": {
                "Type": "Pass",
                "Parameters": {
                    "i.$": "States.MathAdd($.i, $.step)",
                    "limit.$": "$.limit",
                    "step.$": "$.step"
                },
                "Next": "More"
            },
            "Done": {"Type": "Succeed"}
        }
    };
}

#[tokio::test(start_paused = true)]
async fn a_loop_longer_than_one_call_ends_exactly() {
    let input = r#"{"i":0,"limit":100001,"step":3}"#;
    let trace = crate::run::<spin::Machine>(input, Limits::default(), None).unwrap();
    assert_eq!(
        trace.seen.0.unwrap(),
        r#"{"i":100002,"limit":100001,"step":3}"#
    );
}

#[tokio::test(start_paused = true)]
async fn an_endless_fused_loop_times_out() {
    let endless = spin::Workflow::new(()).run_json(r#"{"i":0,"limit":1,"step":0}"#);
    let (result, ()) = tokio::join!(endless, tokio::time::advance(Duration::from_secs(2)));
    assert_eq!(result.unwrap_err().status(), Status::TimedOut);
}
