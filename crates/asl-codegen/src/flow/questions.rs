//! What may be a mistake, depending on the user's types. Unlike an obligation, each has a lint level.

use std::rc::Rc;

use super::assumptions::Assumptions;
use super::sites::{Analysis, Demand, Observation, Observed, Site, Wanted};
use super::tested::Tested;
use super::{Place, Shape, Step};
use crate::ir::{Span, StateId};

/// Data that grows from state to state would make the questions about its members grow with the
/// square of the machine. So those that no template of the state itself has written share a limit.
const MAX_INHERITED_MEMBERS: usize = 512;
const MAX_DEPTH: usize = 8;

pub struct Question<'m> {
    pub state: StateId,
    pub span: Span,
    /// The path, expression or name that it is about. It may be empty.
    pub text: &'m str,
    pub assumptions: Assumptions<'m>,
    pub subject: Subject<'m>,
}

pub enum Subject<'m> {
    /// Can one of `places` be this string, or match it as a pattern?
    Comparison {
        places: Vec<Rc<Place<'m>>>,
        string: &'m str,
        is_pattern: bool,
    },
    /// Does one of `methods` declare the error? They may not be all that can fail.
    ErrorName { methods: Vec<usize>, are_all: bool },
    /// Does a path go into a type without the derive? Can a step that has to match find nothing?
    Path {
        place: Rc<Place<'m>>,
        needed: Vec<bool>,
        /// `None` if finding nothing is no mistake here.
        tested: Option<Tested<'m>>,
    },
    /// Can the field or function that is named get `null`?
    Required {
        place: Rc<Place<'m>>,
        user: &'static str,
        tested: Tested<'m>,
    },
    /// Is an object written for a type without the derive?
    Object(Target<'m>),
    /// Does the struct at `holder` drop the member, which is one of `members`?
    Member {
        holder: Target<'m>,
        members: Rc<[&'m str]>,
        is_in_template: bool,
    },
    /// How does a typed value fit where it goes?
    Feed(Feed<'m>),
}

/// A part of one Rust type that is handed to a part of another.
pub struct Feed<'m> {
    pub place: Rc<Place<'m>>,
    pub target: Target<'m>,
    /// The members that were written over it.
    pub replaced: Rc<[&'m str]>,
    /// Whether the member is left out if the path finds nothing, as by JSONata's constructor.
    pub may_be_omitted: bool,
    /// `None` if its `Option`s are not to be reported.
    pub tested: Option<Tested<'m>>,
}

/// A part of a handler's input, or of the `Output`.
#[derive(Clone)]
pub struct Target<'m> {
    /// The index of the method, or `None` for the `Output`.
    pub method: Option<usize>,
    pub steps: Vec<Step<'m>>,
}

struct Asker<'a, 'm> {
    site: &'a Site<'m>,
    observation: &'a Observation<'m>,
    questions: &'a mut Vec<Question<'m>>,
    inherited_members: &'a mut usize,
}

/// Asks about what each site sees, on the routes that can be trusted to occur.
pub fn about_data<'m>(analysis: &Analysis<'m>) -> Vec<Question<'m>> {
    let (mut questions, mut inherited_members) = (Vec::new(), 0);
    for site in analysis.sites.values() {
        let distinct = site.distinct();
        for observation in &distinct {
            let others = site
                .observations
                .iter()
                .filter(|it| it.observed != observation.observed);
            let is_own_template = site.span != analysis.machine[site.state].span;
            if distinct.len() == 1
                || is_own_template
                || analysis.reliable_route(observation, others).is_some()
            {
                let (questions, inherited_members) = (&mut questions, &mut inherited_members);
                Asker {
                    site,
                    observation,
                    questions,
                    inherited_members,
                }
                .ask_all();
            }
        }
    }
    questions
}

impl<'m> Asker<'_, 'm> {
    fn ask_all(&mut self) {
        let (span, text) = (self.site.span, self.site.text);
        match (&self.observation.observed, self.site.demand) {
            (Observed::Place(place, needed), _) if needed.contains(&true) => {
                let tested = self.tested(place).filter(|_| self.observation.is_fatal);
                self.ask(
                    span,
                    text,
                    Subject::Path {
                        place: place.clone(),
                        needed: needed.clone(),
                        tested,
                    },
                );
            }
            (Observed::Value(Shape::Typed(place)), Demand::Value(Wanted::Kinds(_, user))) => {
                if let Some(tested) = self.tested(place).filter(|_| self.observation.is_fatal) {
                    self.ask(
                        span,
                        text,
                        Subject::Required {
                            place: place.clone(),
                            user,
                            tested,
                        },
                    );
                }
            }
            (
                Observed::Value(shape),
                Demand::Value(wanted @ (Wanted::Argument(_) | Wanted::Output)),
            ) => {
                let method = if let Wanted::Argument(index) = wanted {
                    Some(index)
                } else {
                    None
                };
                self.value(
                    shape,
                    &Target {
                        method,
                        steps: Vec::new(),
                    },
                    span,
                    false,
                );
            }
            _ => {}
        }
    }

    fn value(&mut self, shape: &Shape<'m>, target: &Target<'m>, span: Span, may_be_omitted: bool) {
        let name = target
            .steps
            .iter()
            .rev()
            .find_map(|step| step.name())
            .unwrap_or_default();
        match shape {
            _ if target.steps.len() > MAX_DEPTH => {}
            Shape::Typed(place) => {
                self.feed(place, target, (span, name), Rc::default(), may_be_omitted);
            }
            Shape::Array(item) => self.value(item, &target.with(Step::Each), span, false),
            Shape::Tuple(tuple) => {
                for (index, item) in tuple.items.iter().enumerate() {
                    self.value(item, &target.with(Step::Index(index)), span, false);
                }
            }
            Shape::Object(object) => {
                let members: Rc<[_]> = object.members.iter().map(|it| it.name).collect();
                if let Some(Shape::Typed(base)) = &object.base {
                    self.feed(base, target, (span, name), members.clone(), false);
                }
                if !target.steps.is_empty() && object.members.iter().any(|it| it.span.is_some()) {
                    self.ask(span, name, Subject::Object(target.clone()));
                }
                for member in &object.members {
                    let own = self.site.span.start..self.site.span.end;
                    if member.span.is_none_or(|it| !own.contains(&it.start)) {
                        *self.inherited_members += 1;
                        if *self.inherited_members > MAX_INHERITED_MEMBERS {
                            continue;
                        }
                    }
                    let (holder, members, is_in_template) =
                        (target.clone(), members.clone(), member.span.is_some());
                    let span = member.span.unwrap_or(span);
                    self.ask(
                        span,
                        member.name,
                        Subject::Member {
                            holder,
                            members,
                            is_in_template,
                        },
                    );
                    self.value(
                        &member.shape,
                        &target.with(Step::Member(member.name)),
                        span,
                        !member.is_certain,
                    );
                }
            }
            _ => {}
        }
    }

    fn feed(
        &mut self,
        place: &Rc<Place<'m>>,
        target: &Target<'m>,
        (span, name): (Span, &'m str),
        replaced: Rc<[&'m str]>,
        may_be_omitted: bool,
    ) {
        let (tested, place, target) = (self.tested(place), place.clone(), target.clone());
        let feed = Feed {
            place,
            target,
            replaced,
            may_be_omitted,
            tested,
        };
        self.ask(span, name, Subject::Feed(feed));
    }

    fn tested(&self, place: &Place<'m>) -> Option<Tested<'m>> {
        let tested = &self.observation.tested;
        (!tested.may_imply(place)).then(|| tested.clone())
    }

    fn ask(&mut self, span: Span, text: &'m str, subject: Subject<'m>) {
        let (state, assumptions) = (self.site.state, self.observation.assumptions.clone());
        self.questions.push(Question {
            state,
            span,
            text,
            assumptions,
            subject,
        });
    }
}

impl<'m> Target<'m> {
    fn with(&self, step: Step<'m>) -> Self {
        let mut inner = self.clone();
        inner.steps.push(step);
        inner
    }
}
