//! The events with which a run begins after a redrive or a move.

use asl_runtime::__private::engine::Driver;
use asl_runtime::{EventKind, Value};

use super::host::ReplayHost;
use super::{Begin, Record};

pub(super) fn add_events(driver: &mut Driver<ReplayHost>, record: &Record) {
    let (state, input) = driver.current();
    let (state, input) = (("state", Value::from(state.name)), ("input", input.clone()));
    let repair = record.repair.clone().unwrap_or_default();
    let previous = repair.previous_input.and_then(|json| json.parse().ok());
    let mut inputs = previous.map(|previous| [("previousInput", previous), input]);
    let is_redrive = matches!(record.begin, Begin::Redrive(..));
    if let Some(from) = repair.moved_from {
        let mut details = vec![
            ("previousFingerprint", from.into()),
            (
                "fingerprint",
                record.pin.machine.fingerprint.as_str().into(),
            ),
            state.clone(),
        ];
        details.extend(inputs.take_if(|_| !is_redrive).into_iter().flatten());
        driver.note(EventKind::ExecutionMoved, details);
    }
    if is_redrive {
        let mut details = vec![("redriveCount", record.redrive_count.into())];
        if let Some(inputs) = inputs {
            details.push(state);
            details.extend(inputs);
        }
        driver.note(EventKind::ExecutionRedriven, details);
    }
}
