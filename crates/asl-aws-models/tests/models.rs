//! The data is whole, and the names are those that Step Functions is known to use.

use std::collections::HashSet;

use asl_aws_models::{
    Call, Family, Kind, Location, Operation, Optimized, Protocol, Service, TimestampFormat, Unknown,
};

fn operation(service: &str, action: &str) -> Operation {
    Call::sdk(service, action).unwrap().operation
}

#[test]
fn services_have_their_documented_prefixes_and_names() {
    for (in_botocore, prefix) in [
        ("apigateway", "ApiGateway"),
        ("apigatewayv2", "ApiGatewayV2"),
        ("config", "Config"),
        ("dynamodb", "DynamoDb"),
        ("ec2", "Ec2"),
        ("elbv2", "ElasticLoadBalancingV2"),
        ("events", "EventBridge"),
        ("fsx", "FSx"),
        ("iot", "Iot"),
        ("iotsitewise", "IoTSiteWise"),
        ("logs", "CloudWatchLogs"),
        ("memorydb", "MemoryDB"),
        ("route53", "Route53"),
        ("sesv2", "SesV2"),
        ("stepfunctions", "Sfn"),
        ("wafv2", "Wafv2"),
        ("xray", "XRay"),
    ] {
        let service = Service::in_botocore(in_botocore).unwrap();
        assert_eq!(service.error_prefix(), prefix);
        assert_eq!(Service::named(&prefix.to_lowercase()), Some(service));
    }
    let names: HashSet<_> = Service::all().iter().map(Service::name).collect();
    let listed = include_str!("../data/services.tsv").lines().count() - 1;
    assert_eq!(names.len(), listed);
}

#[test]
fn members_are_recased() {
    for (model, sdk, optimized) in [
        ("DBInstanceId", "DbInstanceId", "DBInstanceId"),
        ("MD5OfMessageBody", "Md5OfMessageBody", "MD5OfMessageBody"),
        ("SSEKMSKeyId", "SsekmsKeyId", "SSEKMSKeyId"),
        ("ETag", "ETag", "ETag"),
        ("ChecksumCRC32", "ChecksumCRC32", "ChecksumCRC32"),
        ("taskArn", "TaskArn", "TaskArn"),
        ("ARN", "Arn", "ARN"),
        ("S", "S", "S"),
        ("NULL", "Nul", "NULL"),
        ("Equals", "EqualsValue", "Equals"),
    ] {
        assert_eq!(Family::Sdk.member_name(model), sdk);
        assert_eq!(Family::Optimized.member_name(model), optimized);
        assert!(Family::Sdk.accepts(model, sdk) && Family::Optimized.accepts(model, optimized));
    }
    assert!(Family::Sdk.accepts("BOOL", "BOOL") && Family::Optimized.accepts("BOOL", "Bool"));
    assert!(!Family::Sdk.accepts("ARN", "ARN") && !Family::Sdk.accepts("taskArn", "taskArn"));
}

#[test]
fn an_action_starts_in_lower_case() {
    assert_eq!(
        operation("sfn", "sendTaskSuccess").name(),
        "SendTaskSuccess"
    );
    assert_eq!(Call::sdk("s3", "GetObject"), Err(Unknown::Action));
    assert_eq!(Call::sdk("s3", "é"), Err(Unknown::Action));
    assert_eq!(Call::sdk("events", "putEvents"), Err(Unknown::Service));
    assert_eq!(Call::optimized("dynamodb", "query"), Err(Unknown::Action));
}

#[test]
fn every_optimized_action_is_an_operation() {
    for optimized in Optimized::ALL {
        for action in optimized.actions {
            let call = Call::optimized(optimized.name, action).unwrap();
            assert_eq!(call.operation.action(), *action);
        }
        assert!(
            optimized
                .job
                .is_none_or(|it| optimized.actions.contains(&it))
        );
    }
}

#[test]
fn errors_are_named_after_their_shapes() {
    let named = |call: Result<Call, _>, code: &str| {
        let call: Call = call.unwrap();
        let mut errors = call.operation.errors();
        call.error_name(errors.find(|it| it.error_code() == code).unwrap())
    };
    let publish = Call::optimized("sns", "publish");
    assert_eq!(named(publish, "NotFound"), "SNS.NotFoundException");
    assert_eq!(named(publish, "KMSDisabled"), "SNS.KMSDisabledException");
    assert_eq!(publish.unwrap().other_error(), "SNS.AmazonSNSException");
    let get = Call::sdk("s3", "getObject");
    assert_eq!(named(get, "NoSuchKey"), "S3.NoSuchKeyException");
    assert_eq!(get.unwrap().other_error(), "S3.S3Exception");
    assert_eq!(
        named(
            Call::sdk("rds", "describeDBInstances"),
            "DBInstanceNotFound"
        ),
        "Rds.DbInstanceNotFoundException"
    );
}

#[test]
fn json_is_chosen_over_cbor() {
    for (service, protocol) in [
        ("cloudwatch", Protocol::AwsJson1_0),
        ("codebuild", Protocol::AwsJson1_1),
        ("ec2", Protocol::Ec2Query),
        ("lambda", Protocol::RestJson1),
        ("s3", Protocol::RestXml),
        ("sns", Protocol::AwsQuery),
    ] {
        assert_eq!(Service::named(service).unwrap().protocol(), protocol);
    }
    assert!(Service::named("sqs").unwrap().is_query_compatible());
}

#[test]
fn bindings_are_kept() {
    let tagging = operation("s3", "putObjectTagging");
    assert_eq!(tagging.method(), "PUT");
    assert_eq!(tagging.request_uri(), "/{Bucket}/{Key+}?tagging");
    assert!(tagging.requires_checksum());
    assert_eq!(tagging.checksum_member(), Some("ChecksumAlgorithm"));
    let member = |name| tagging.input().unwrap().member(name).unwrap();
    assert!(member("Bucket").is_required() && !member("VersionId").is_required());
    let version = member("VersionId").bindings();
    assert_eq!(version.location(), Some(Location::Query));
    assert_eq!(version.location_name(), Some("versionId"));
    assert!(member("Tagging").is_payload());
    assert!(member("Tagging").bindings().xml_namespace().is_some());
    assert!(member("RequestPayer").shape().values().eq(["requester"]));

    let listing = operation("s3", "listObjectsV2").output().unwrap();
    let contents = listing.member("Contents").unwrap();
    assert!(contents.bindings().is_flattened());
    assert!(matches!(contents.shape().kind(), Kind::List { .. }));
    let put = operation("s3", "putObject").input().unwrap();
    let date = put.member("ObjectLockRetainUntilDate").unwrap().bindings();
    assert_eq!(date.timestamp_format(), Some(TimestampFormat::DateTime));

    let run = operation("ecs", "runTask").input().unwrap();
    assert!(run.member("clientToken").unwrap().is_idempotency_token());
    let sync = operation("sfn", "startSyncExecution");
    assert_eq!(sync.host_prefix(), Some("sync-"));
    assert!(operation("s3", "selectObjectContent").has_event_stream());
}

#[test]
fn endpoints_follow_partitions_and_global_services() {
    let resolve = |service, action, region: &str| {
        let mut endpoints = operation(service, action).endpoints();
        let found = endpoints
            .find(|it| region.starts_with(it.regions) && !it.is_fips && !it.is_dual_stack)
            .unwrap();
        [found.url.unwrap(), found.signing_region].map(|it| it.replace("{region}", region))
    };
    assert_eq!(
        resolve("sqs", "sendMessage", "cn-north-1"),
        ["https://sqs.cn-north-1.amazonaws.com.cn", "cn-north-1"]
    );
    assert_eq!(
        resolve("iam", "getRole", "eu-west-1"),
        ["https://iam.amazonaws.com", "us-east-1"]
    );
    assert_eq!(
        resolve("acm", "listCertificates", "eu-west-1"),
        ["https://acm.eu-west-1.amazonaws.com", "eu-west-1"]
    );
}

#[test]
fn every_service_can_be_read() {
    for service in Service::all() {
        let last = service.operations().last().unwrap();
        assert_eq!(service.action(&last.action()), Some(last));
        assert!(!service.signing_name().is_empty() && last.request_uri().starts_with('/'));
        let mut sides = last.input().into_iter().chain(last.output());
        assert!(sides.all(|it| it.kind() == Kind::Structure), "{last:?}");
    }
}
