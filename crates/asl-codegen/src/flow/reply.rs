//! The result of a service integration, as the service's model describes it.

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex, PoisonError};

use asl_aws_models::{self as model, Call, Family, Kind};

use super::shape::Member;
use super::{Kinds, Shape, known};
use crate::aws::BuiltIn;
use crate::ir::{Model, Pattern, Task};

/// An object in a result. It is read one level at a time, since models are large and recursive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reply {
    model: Model,
    family: Family,
    /// A structure, a union or a map.
    shape: Option<model::Shape>,
    /// Members that the integration adds or replaces, whose values are unknown.
    extra: &'static [&'static str],
    has_metadata: bool,
}

/// `None` if the Task's model does not say.
pub fn of(task: &Task) -> Option<Reply> {
    if task.model == Model::Ignored || task.has_token {
        return None;
    }
    let reply = |family, shape, extra| Reply {
        model: task.model,
        family,
        shape,
        extra,
        has_metadata: false,
    };
    let call = match BuiltIn::of(&task.resource).ok()? {
        BuiltIn::Function(_) => return None,
        BuiltIn::Http | BuiltIn::ApiGateway => {
            let members = &["Headers", "ResponseBody", "StatusCode", "StatusText"];
            return Some(reply(Family::Optimized, None, members));
        }
        BuiltIn::Api(call) => call,
    };
    let extra: &[&str] = match call.optimized.map(|it| (it.name, call.operation.name())) {
        Some(("bedrock", "InvokeModel")) => {
            return Some(reply(Family::Optimized, None, &["Body", "ContentType"]));
        }
        Some(("glue", _)) => &["JobName"],
        Some(("lambda", _)) => &["Payload"],
        _ => &[],
    };
    let (shape, has_metadata) = match task.resource.pattern {
        Pattern::Response => (
            call.operation.output(),
            call.optimized.is_some_and(|it| it.has_metadata),
        ),
        _ => finished_job(call).map(|(job, has_metadata)| (Some(job), has_metadata))?,
    };
    Some(Reply {
        has_metadata,
        ..reply(call.family(), shape, extra)
    })
}

/// What a `.sync` Task gives, and whether that has the metadata of a reply.
fn finished_job(call: Call) -> Option<(model::Shape, bool)> {
    let output = |name| call.operation.service().operation(name)?.output();
    let part = |name, member| {
        let shape = output(name)?.member(member)?.shape();
        Some(match shape.kind() {
            Kind::List { item } => item.shape(),
            _ => shape,
        })
    };
    let optimized = call.optimized?;
    if optimized.job? != call.operation.action() {
        return None;
    }
    Some(match optimized.name {
        "athena" => (output("GetQueryExecution")?, false),
        "batch" => (part("DescribeJobs", "jobs")?, false),
        "codebuild" => (call.operation.output()?, true),
        "ecs" => (part("DescribeTasks", "tasks")?, false),
        "glue" => (part("GetJobRun", "JobRun")?, false),
        _ => return None,
    })
}

impl Reply {
    /// That of the Task which gave it.
    pub fn model(self) -> Model {
        self.model
    }

    /// The value under any key, if this is a map.
    pub fn any_value<'m>(self) -> Option<Shape<'m>> {
        match self.shape?.kind() {
            Kind::Map { value, .. } => Some(self.part(value)),
            _ => None,
        }
    }

    /// The same as an object with members, none of which is certain.
    pub fn expand<'m>(self) -> Shape<'m> {
        if self.any_value().is_some() {
            return Shape::object(Vec::new(), Some(Shape::Unknown));
        }
        let metadata = known::SDK_METADATA.iter().filter(|_| self.has_metadata);
        let extra = (self.extra.iter().chain(metadata)).map(|&name| (name, Shape::Unknown));
        let modelled = (self.shape.into_iter().flat_map(model::Shape::members))
            .map(|it| (intern(self.family.member_name(it.name())), self.part(it)))
            .filter(|(name, _)| !self.extra.contains(name));
        let members = modelled.chain(extra);
        let members = members.map(|(name, shape)| Member::optional(name, shape));
        Shape::object(members.collect(), None)
    }

    fn part<'m>(self, member: model::Member) -> Shape<'m> {
        let shape = member.shape();
        match shape.kind() {
            Kind::Document => Shape::Unknown,
            Kind::Structure | Kind::Union | Kind::Map { .. } => Shape::Reply(Self {
                shape: Some(shape),
                extra: &[],
                has_metadata: false,
                ..self
            }),
            Kind::List { item } => Shape::array(self.part(item)),
            Kind::String | Kind::Blob => Shape::Scalar(Kinds::STRING),
            Kind::Timestamp if self.family == Family::Sdk => Shape::Scalar(Kinds::STRING),
            Kind::Boolean => Shape::Scalar(Kinds::BOOL),
            Kind::Integer | Kind::Long | Kind::Float | Kind::Double | Kind::Timestamp => {
                Shape::Scalar(Kinds::NUMBER)
            }
        }
    }
}

/// Shapes borrow their names. There are only so many in the models, so each is kept for good.
fn intern(name: String) -> &'static str {
    static NAMES: LazyLock<Mutex<HashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(&*name).copied().unwrap_or_else(|| {
        let name = &*name.leak();
        names.insert(name);
        name
    })
}
