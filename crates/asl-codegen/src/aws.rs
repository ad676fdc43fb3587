//! Which call of a service a `Resource` stands for, and whether that can be built in.

use asl_aws_models::{Call, Optimized, Protocol, Service, Unknown};

use crate::ir::{Integration, Pattern, Resource, Target, placeholders};

/// What a built-in Task does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BuiltIn {
    /// An `aws-sdk:` call, or an optimized one.
    Api(Call),
    /// A function's ARN. The call is `lambda:invoke`, but the Task has only its payloads.
    Function(Call),
    /// `http:invoke`
    Http,
    /// `apigateway:invoke`
    ApiGateway,
}

/// Why a `Resource` is no [`BuiltIn`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unidentified {
    /// It is an activity, a child workflow, a placeholder or a name of the user's own.
    NoService,
    Unknown(Unknown),
    /// It is an optimized integration whose parameters are not those of an operation.
    Unmodelled,
}

impl BuiltIn {
    pub fn of(resource: &Resource) -> Result<Self, Unidentified> {
        let Integration {
            is_sdk,
            service,
            action,
        } = match &resource.target {
            Target::Integration(integration) => integration,
            Target::Function(_) => {
                let call = Call::optimized("lambda", "invoke");
                return call.map(Self::Function).map_err(Unidentified::Unknown);
            }
            Target::Activity(_) | Target::Other => return Err(Unidentified::NoService),
        };
        let call = match (is_sdk, &**service, &**action) {
            _ if has_placeholder(service) || has_placeholder(action) => {
                return Err(Unidentified::NoService);
            }
            (true, ..) => Call::sdk(service, action),
            (_, "states", _) => return Err(Unidentified::NoService),
            (_, "http", "invoke") => return Ok(Self::Http),
            (_, "apigateway", "invoke") => return Ok(Self::ApiGateway),
            (_, "http" | "apigateway", _) => Err(Unknown::Action),
            (_, service, _) if Optimized::OTHERS.contains(&service) => {
                return Err(Unidentified::Unmodelled);
            }
            _ => Call::optimized(service, action),
        };
        call.map(Self::Api).map_err(Unidentified::Unknown)
    }

    /// What keeps it from being built in, as the end of a sentence.
    pub fn obstacle(self, resource: &Resource) -> Option<&'static str> {
        let is_job = |call: Call| {
            let job = call.optimized.and_then(|it| it.job);
            job.is_some_and(|job| job == call.operation.action())
        };
        match (self, resource.pattern) {
            (Self::Api(call), Pattern::Sync) if is_job(call) => None,
            (_, Pattern::Sync | Pattern::SyncParsed) => Some(
                "`.sync` is built in only for the jobs of ECS, Batch, Glue, Athena and CodeBuild",
            ),
            (Self::Function(_), _) if has_placeholder(&resource.text) => {
                Some("its ARN has a placeholder that `substitute` does not fill")
            }
            (Self::Api(call), _) => obstacle(call),
            _ => None,
        }
    }
}

fn obstacle(Call { operation, .. }: Call) -> Option<&'static str> {
    let service = operation.service();
    Some(match (service.protocol(), service.signature_version()) {
        (Protocol::Ec2Query, _) => "EC2 has a protocol of its own",
        (Protocol::RpcV2Cbor, _) => "its service speaks only CBOR",
        (_, "v2" | "bearer") => "its service does not take Signature Version 4",
        _ if operation.has_event_stream() => "it has a stream of events",
        _ => return None,
    })
}

fn has_placeholder(text: &str) -> bool {
    placeholders(text).next().is_some()
}

/// The names that the setting `aws` takes for services.
pub fn service_names() -> impl Iterator<Item = &'static str> {
    let optimized = Optimized::ALL.iter().map(|it| it.name);
    (optimized.chain(["http", "states"])).chain(Service::all().iter().map(Service::name))
}

/// One name for a service that the two families call by different ones.
pub fn canonical_name(service: &str) -> &str {
    match service {
        "events" => "eventbridge",
        "states" => "sfn",
        "elasticmapreduce" => "emr",
        "emr-containers" => "emrcontainers",
        "emr-serverless" => "emrserverless",
        _ => service,
    }
}

/// Whether the Task runs a Lambda function, which is built in only if the setting names `lambda`.
pub fn runs_function(resource: &Resource) -> bool {
    match &resource.target {
        Target::Function(_) => true,
        Target::Integration(it) => it.service == "lambda" && it.action.starts_with("invoke"),
        Target::Activity(_) | Target::Other => false,
    }
}
