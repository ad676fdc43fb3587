use serde_json::json;

use super::{History, Status, VisitId, VisitKind};

/// Each line is an event: its `previousEventId`, its type, and perhaps a name and an index.
fn history(first_id: u64, events: &str) -> History {
    let mut history = History::default();
    for (line, id) in events.lines().zip(first_id..) {
        let words: Vec<_> = line.split_whitespace().collect();
        let number = |at: usize| words.get(at).map(|it| it.parse::<u64>().unwrap());
        let details = json!({"name": words.get(2), "index": number(3)});
        let event = json!({
            "id": id, "previousEventId": number(0), "type": words[1], "anyEventDetails": details,
        });
        history.push(&event).unwrap();
    }
    history
}

/// The tree of visits, with `!` before the id of the event that has a visit's error.
fn outline(history: &History, visits: &[VisitId]) -> String {
    let describe = |&id: &VisitId| {
        let visit = &history.visits[id];
        let name = match &visit.kind {
            VisitKind::State(_) => visit.state.to_string(),
            VisitKind::Branch => "branch".to_owned(),
            VisitKind::Item(index) => format!("#{index}"),
        };
        let failure = visit.failure.map(|it| format!("!{it}")).unwrap_or_default();
        let text = format!("{name} {}{failure}", visit.status.name());
        match outline(history, &visit.children).as_str() {
            "" => text,
            inside => format!("{text} ({inside})"),
        }
    };
    visits.iter().map(describe).collect::<Vec<_>>().join(", ")
}

fn check(events: &str, expected: &str) -> History {
    let history = history(1, events);
    assert_eq!(outline(&history, &history.roots), expected);
    history
}

const INTERLEAVED_ITEMS: &str = "0 MapStateEntered Each
    1 MapStateStarted
    2 MapIterationStarted Each 0
    3 TaskStateEntered Pack
    4 TaskScheduled
    2 MapIterationStarted Each 1
    6 TaskStateEntered Pack
    7 TaskScheduled
    8 TaskFailed
    9 MapIterationFailed Each 1
    5 TaskSucceeded
    11 TaskStateExited Pack
    12 MapIterationSucceeded Each 0
    13 MapStateSucceeded
    13 MapStateExited Each";

#[test]
fn a_map_that_tolerates_a_failed_item_succeeds() {
    let expected = "Each succeeded (#0 succeeded (Pack succeeded), #1 failed!9 (Pack failed!9))";
    let history = check(INTERLEAVED_ITEMS, expected);
    let pack = |focus| history.summary(focus).states["Pack"];
    assert_eq!(
        (pack(None).status, pack(None).visits()),
        (Status::Failed, 2)
    );
    let first = pack(Some(history.visits[0].children[0]));
    assert_eq!((first.status, first.visits()), (Status::Succeeded, 1));
}

#[test]
fn items_are_placed_though_their_map_was_entered_in_a_deleted_event() {
    let later: Vec<_> = INTERLEAVED_ITEMS.lines().skip(2).collect();
    let history = history(3, &later.join("\n"));
    assert_eq!(
        outline(&history, &history.roots),
        "Each succeeded (#0 succeeded (Pack succeeded), #1 failed!9 (Pack failed!9))"
    );
}

#[test]
fn a_retried_parallel_is_shown_by_its_last_attempt() {
    let history = check(
        "0 ParallelStateEntered Both
        1 ParallelStateStarted
        2 TaskStateEntered Call
        3 TaskScheduled
        2 WaitStateEntered Pause
        4 TaskFailed
        6 TaskStateAborted
        5 WaitStateAborted
        6 ParallelStateStarted
        9 TaskStateEntered Call
        10 TaskScheduled
        9 WaitStateEntered Pause
        11 TaskSucceeded
        13 TaskStateExited Call",
        "Both running (branch failed!6 (Call failed!6), branch aborted (Pause aborted), \
         branch succeeded (Call succeeded), branch running (Pause running))",
    );
    assert_eq!(
        history.summary(None).states["Call"].status,
        Status::Succeeded
    );
    let attempts = history.visits[0].attempts.iter();
    let attempts: Vec<_> = attempts.map(|it| (it.status, it.failure)).collect();
    assert_eq!(
        attempts,
        [(Status::Failed, Some(6)), (Status::Running, None)]
    );
}

#[test]
fn a_task_between_attempts_is_retrying() {
    check(
        "0 TaskStateEntered Call
        1 TaskScheduled
        2 TaskTimedOut",
        "Call retrying!3",
    );
}

#[test]
fn an_error_that_only_the_execution_reports_belongs_to_its_state() {
    check(
        "0 ParallelStateEntered Both
        1 ParallelStateStarted
        2 PassStateEntered Start
        3 PassStateExited Start
        4 FailStateEntered Refuse
        5 ParallelStateFailed
        6 ExecutionFailed",
        "Both failed!7 (branch failed!7 (Start succeeded, Refuse failed!7))",
    );
}

#[test]
fn a_failed_expression_belongs_to_the_state_that_it_names() {
    let history = check(
        "0 PassStateEntered Start
        1 PassStateExited Start
        2 TaskStateEntered Call
        2 EvaluationFailed Call
        4 TaskStateExited Call
        5 SucceedStateEntered Done",
        "Start succeeded, Call caught!4, Done running",
    );
    let transitions = Vec::from_iter(history.summary(None).transitions);
    assert_eq!(
        transitions,
        [("Call", "Done", true), ("Start", "Call", false)]
    );
}

#[test]
fn a_redrive_supersedes_the_failed_visit() {
    let history = check(
        "0 TaskStateEntered Call
        1 TaskScheduled
        2 TaskFailed
        3 ExecutionFailed
        0 ExecutionRedriven
        5 TaskStateEntered Call
        6 TaskScheduled
        7 TaskSucceeded
        8 TaskStateExited Call",
        "Call failed!3, Call succeeded",
    );
    assert_eq!(
        history.summary(None).states["Call"].status,
        Status::Succeeded
    );
}

#[test]
fn a_redrive_from_an_earlier_state_leaves_no_error_of_the_first_route() {
    let history = check(
        "0 TaskStateEntered Charge
        1 TaskScheduled
        2 TaskFailed
        3 TaskStateExited Charge
        4 FailStateEntered Declined
        5 ExecutionFailed
        0 ExecutionRedriven
        7 TaskStateEntered Charge
        8 TaskScheduled
        9 TaskSucceeded
        10 TaskStateExited Charge",
        "Charge caught!3, Declined failed!6, Charge succeeded",
    );
    let summary = history.summary(None);
    let states: Vec<_> = (summary.states.iter())
        .map(|(name, it)| (*name, it.status))
        .collect();
    assert_eq!(states, [("Charge", Status::Succeeded)]);
    assert!(summary.transitions.is_empty());
}

#[test]
fn an_activity_awaits_a_worker_until_it_has_started() {
    let scheduled = "0 TaskStateEntered Resize\n1 ActivityScheduled";
    assert!(history(1, scheduled).visits[0].awaits_worker);
    let started = format!("{scheduled}\n2 ActivityStarted");
    assert!(!history(1, &started).visits[0].awaits_worker);
}

#[test]
fn a_move_cuts_short_the_state_that_it_enters_again() {
    let history = check(
        "0 WaitStateEntered Pause
        0 ExecutionMoved
        2 WaitStateEntered Pause
        3 WaitStateExited Pause",
        "Pause aborted, Pause succeeded",
    );
    let pause = history.summary(None).states["Pause"];
    assert_eq!(pause.status, Status::Succeeded);
}

#[test]
fn a_state_is_left_though_its_events_are_not_chained() {
    check(
        "0 ParallelStateEntered Both
        1 ParallelStateStarted
        2 WaitStateEntered Short
        3 WaitStateEntered Long
        4 WaitStateExited Short
        5 WaitStateExited Long",
        "Both running (branch succeeded (Short succeeded, Long succeeded))",
    );
}
