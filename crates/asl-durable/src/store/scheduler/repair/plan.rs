//! What a move would write, or why it is refused.

use asl_runtime::Value;

use super::outline::Outline;
use super::place::{Place, Work};
use super::run::Run;
use crate::Error;
use crate::engine::{Begin, Completion, Pin, Record, token};
use crate::store::scheduler::Scheduler;
use crate::store::tables::{Entry, Head, missing_entries, unreadable};
use crate::store::{Move, Moved};

pub struct Plan {
    pub head: Head,
    pub moved: Moved,
    /// The execution's new launch record and that of its next run, unless it is current already.
    pub records: Option<(Record, Record)>,
    /// A token that the next run will have too, if its Task has one.
    pub kept_token: Option<String>,
}

impl Scheduler {
    pub(super) fn plan(&self, id: &str, options: &Move) -> Result<Plan, Error> {
        let refuse = |why: String| Error::Refused(format!("`{id}` cannot be moved: {why}"));
        let head = self.tables.require(id)?;
        let Some(run) = Run::read(&self.tables, &head)? else {
            if head.is_running {
                return Err(unreadable(id, missing_entries()));
            }
            return Err(refuse("it has ended, and has nothing to go on from".into()));
        };
        let record = &run.record;
        let pin = self.current_pin(&record.pin)?.map_err(refuse)?;
        let new = Outline::of(&self.tables, &pin.machine)?.map_err(refuse)?;
        let place = self.place(&head, &run, new.start())?.map_err(refuse)?;
        let is_redirected = options.state.is_some() || options.input.is_some();
        let moved = Moved {
            from: record.pin.machine.fingerprint.clone(),
            to: pin.machine.fingerprint.clone(),
            state: (options.state.clone()).unwrap_or_else(|| place.snapshot.state.clone()),
            was_current: pin == record.pin,
        };
        if moved.was_current {
            if is_redirected {
                return Err(refuse("it has the current definition already".into()));
            }
            return Ok(Plan {
                head,
                moved,
                records: None,
                kept_token: None,
            });
        }
        let (has_begun, is_redrive) = (run.has_begun(), run.is_redrive_next());
        if !has_begun && is_redirected {
            return Err(refuse(
                "it has not begun, so it can only begin at `StartAt`".into(),
            ));
        }
        new.require(&moved.state).map_err(refuse)?;
        if let Some(why) = self.obstacle(&head, &run, &place, &new, options)? {
            return Err(refuse(why));
        }

        let keeps_token = !is_redirected && !is_redrive && place.attempts.failed == 0;
        let attempt = place.attempt().filter(|_| keeps_token);
        let kept_token = attempt.map(|position| token(record, position));
        let mut record = run.into_next_record();
        let mut launch = self.tables.launch(&head)?;
        (launch.pin, record.pin) = (pin.clone(), pin);
        // A run drops the execution's input unless its own definition reads that.
        record.input = launch.input.clone();
        if has_begun {
            let repair = record.repair.get_or_insert_default();
            repair.moved_from.get_or_insert_with(|| moved.from.clone());
            let entered = place.waiting_since.or(repair.entered);
            repair.entered = entered.filter(|_| !is_redrive && new.is_wait(&moved.state));
            let mut snapshot = place.snapshot;
            if is_redirected {
                self.redirect(
                    &head,
                    &mut record,
                    &mut snapshot,
                    &moved.state,
                    options.input.clone(),
                )?;
            }
            record.begin = if is_redrive {
                Begin::Redrive(snapshot, Value::NULL)
            } else {
                Begin::Resume(snapshot)
            };
        }
        Ok(Plan {
            head,
            moved,
            records: Some((launch, record)),
            kept_token,
        })
    }

    /// Where a run is now. The inner error says why that is not known.
    pub(super) fn place(
        &self,
        head: &Head,
        run: &Run,
        start: &str,
    ) -> Result<Result<Place, String>, Error> {
        let place = Place::at_beginning(&run.record, start);
        let place = match run.began {
            Some(_) => place.follow(&self.tables, head)?,
            None => Some(place),
        };
        let lost = "its history no longer has all the events of the state that it is in";
        Ok(place.ok_or_else(|| lost.to_owned()))
    }

    /// Why the execution should not go on at that state, if there is a reason. Most do not hold
    /// against a caller who has named the state.
    fn obstacle(
        &self,
        head: &Head,
        run: &Run,
        place: &Place,
        new: &Outline,
        options: &Move,
    ) -> Result<Option<String>, Error> {
        let since = run.redriven().unwrap_or(head.started);
        let is_late = |seconds: i64| since.saturating_add(seconds.saturating_mul(1000)) <= self.now;
        if !run.is_redrive_next() && new.timeout_seconds().is_some_and(is_late) {
            return Ok(Some(
                "it is past the current definition's `TimeoutSeconds`".into(),
            ));
        }
        let state = &place.snapshot.state;
        let old = Outline::of(&self.tables, &run.record.pin.machine)?.ok();
        let known = old.as_ref().map(Outline::variables).unwrap_or_default();
        let is_missing =
            |name: &&str| !known.contains(name) && place.snapshot.variables.get(name).is_none();
        let why = if options.state.is_some() {
            return Ok(None);
        } else if place.has_left {
            format!("it is between `{state}` and the next state")
        } else if place.has_branches {
            format!("the work of the branches or iterations of `{state}` would be done again")
        } else if !self.tables.children(head.key)?.is_empty() {
            format!("the child execution that `{state}` waits for would be stopped")
        } else if let Some(why) = self.work_at_stake(head, run, place, options)? {
            why
        } else if let Some(name) = new.variables_needed_at(state).into_iter().find(is_missing) {
            format!(
                "it lacks the variable `${name}`, which the current definition assigns before `{state}`"
            )
        } else {
            return Ok(None);
        };
        Ok(Some(why + "; name a state to move it all the same"))
    }

    /// What the Task that it is in has under way, if entering that again would repeat or lose it.
    fn work_at_stake(
        &self,
        head: &Head,
        run: &Run,
        place: &Place,
        options: &Move,
    ) -> Result<Option<String>, Error> {
        // A redrive starts the state afresh in any case.
        if run.is_redrive_next() {
            return Ok(None);
        }
        let (state, attempts) = (&place.snapshot.state, &place.attempts);
        let token = place.attempt().map(|it| token(&run.record, it));
        // After an earlier move the attempt is not known, but the inbox may hold its result.
        let is_any = run.began.is_none();
        let ends_attempt = |entry: &Entry| match entry.completion() {
            Ok((Completion::Answer(to, _), _)) => is_any || Some(to) == token,
            Ok((Completion::ChildEnded(..), _)) => is_any,
            _ => false,
        };
        let ends_child =
            |it: &Entry| matches!(it.completion(), Ok((Completion::ChildEnded(..), _)));
        let inbox = self.tables.inbox(head.key, i64::MIN)?;
        // The next run takes only what the inbox has for the state's first attempt.
        let takes_inbox = attempts.failed == 0 && options.input.is_none();
        Ok(match attempts.starts {
            Some(Work::Job) if attempts.is_under_way => Some(format!(
                "a second job would be started beside the one that `{state}` waits for"
            )),
            Some(Work::Child) if !(takes_inbox && inbox.iter().any(ends_child)) => Some(format!(
                "`{state}` has started a child execution, and would start it again"
            )),
            _ => (self.tables.journal(head.key, 1)?.iter().any(ends_attempt)
                || (!takes_inbox && inbox.iter().any(ends_attempt)))
            .then(|| format!("the answer that has been given to `{state}` would be lost")),
        })
    }

    /// What a new execution of the same workflow would be pinned to. The inner error says why there
    /// is nothing.
    fn current_pin(&self, pin: &Pin) -> Result<Result<Pin, String>, Error> {
        let workflow = &pin.root.name;
        let Some(root) = self
            .tables
            .current_definition(workflow)?
            .map(|row| row.version)
        else {
            return Ok(Err(format!(
                "no process of this release has served `{workflow}`"
            )));
        };
        let machine = if pin.machine == pin.root {
            Some(root.clone())
        } else {
            let mut children = self.tables.current_children(workflow)?.into_iter();
            children.find(|child| child.name == pin.machine.name)
        };
        let unbound = || format!("`{workflow}` is no longer bound to `{}`", pin.machine.name);
        Ok(machine
            .map(|machine| Pin { machine, root })
            .ok_or_else(unbound))
    }
}
