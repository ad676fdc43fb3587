//! The optimized integrations that are calls of a service's API.

/// The optimized integration with one service.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Optimized {
    /// Its name in a `Resource`, such as `events`.
    pub name: &'static str,
    /// What its errors start with, such as `DynamoDB`.
    pub error_prefix: &'static str,
    /// The `Service` in an error's cause, such as `AmazonDynamoDBv2`.
    pub cause_service: &'static str,
    /// What follows the prefix for an error that the model does not list.
    pub other_error: &'static str,
    /// Whether a result has `SdkHttpMetadata` and `SdkResponseMetadata`.
    pub has_metadata: bool,
    /// The actions that are operations of the same name.
    pub actions: &'static [&'static str],
    /// The one of those whose job can be waited for here with `.sync`.
    pub job: Option<&'static str>,
    /// The service's name in `aws-sdk:` calls.
    pub(crate) service: &'static str,
}

impl Optimized {
    /// Those whose parameters are their service's own.
    pub const ALL: &[Self] = &[
        Self::new("athena", "Athena", "AmazonAthena")
            .failing_with("AmazonAthenaException")
            .with_actions(&[
                "getQueryExecution",
                "getQueryResults",
                "startQueryExecution",
                "stopQueryExecution",
            ])
            .with_job("startQueryExecution"),
        Self::new("batch", "Batch", "AWSBatch")
            .failing_with("AWSBatchException")
            .with_actions(&["submitJob"])
            .with_job("submitJob"),
        Self::new("bedrock", "Bedrock", "AmazonBedrock")
            .failing_with("AmazonBedrockException")
            .with_actions(&["createModelCustomizationJob", "invokeModel"])
            .without_metadata(),
        Self::new("codebuild", "CodeBuild", "AWSCodeBuild")
            .failing_with("AWSCodeBuildException")
            .with_actions(&[
                "batchDeleteBuilds",
                "batchGetReports",
                "deleteBuildBatch",
                "retryBuildBatch",
                "startBuild",
                "startBuildBatch",
                "stopBuild",
                "stopBuildBatch",
            ])
            .with_job("startBuild"),
        Self::new("databrew", "DataBrew", "AWSGlueDataBrew")
            .failing_with("AWSGlueDataBrewException")
            .with_actions(&["startJobRun"]),
        Self::new("dynamodb", "DynamoDB", "AmazonDynamoDBv2")
            .failing_with("AmazonDynamoDBException")
            .with_actions(&["deleteItem", "getItem", "putItem", "updateItem"]),
        Self::new("ecs", "ECS", "AmazonECS")
            .failing_with("AmazonECSException")
            .with_actions(&["runTask"])
            .with_job("runTask"),
        Self {
            service: "eventbridge",
            ..Self::new("events", "EventBridge", "AmazonEventBridge")
                .failing_with("AmazonEventBridgeException")
                .with_actions(&["putEvents"])
                .without_metadata()
        },
        Self::new("glue", "Glue", "AWSGlue")
            .failing_with("AWSGlueException")
            .with_actions(&["startJobRun"])
            .with_job("startJobRun"),
        Self::new("lambda", "Lambda", "AWSLambda")
            .failing_with("AWSLambdaException")
            .with_actions(&["invoke"]),
        Self::new("mediaconvert", "MediaConvert", "AWSMediaConvert")
            .failing_with("AWSMediaConvertException")
            .with_actions(&["createJob"]),
        Self::new("sagemaker", "SageMaker", "AmazonSageMaker")
            .failing_with("AmazonSageMakerException")
            .with_actions(&[
                "createEndpoint",
                "createEndpointConfig",
                "createHyperParameterTuningJob",
                "createLabelingJob",
                "createModel",
                "createProcessingJob",
                "createTrainingJob",
                "createTransformJob",
                "updateEndpoint",
            ]),
        Self::new("sns", "SNS", "AmazonSNS")
            .failing_with("AmazonSNSException")
            .with_actions(&["publish"]),
        Self::new("sqs", "SQS", "AmazonSQS")
            .failing_with("AmazonSQSException")
            .with_actions(&["sendMessage"]),
    ];

    /// The names of the others, which do more than call one operation.
    pub const OTHERS: &[&str] = &[
        "apigateway",
        "bedrockagentcore",
        "eks",
        "elasticmapreduce",
        "emr-containers",
        "emr-serverless",
        "http",
        "states",
    ];

    /// The one with this name in a `Resource`.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|it| it.name == name)
    }

    /// The name, in `aws-sdk:` calls, of the service that has `action`.
    pub(crate) fn service_of(&self, action: &str) -> &'static str {
        match (self.name, action) {
            ("bedrock", "invokeModel") => "bedrockruntime",
            _ => self.service,
        }
    }

    const fn new(name: &'static str, error_prefix: &'static str, cause: &'static str) -> Self {
        Self {
            name,
            error_prefix,
            cause_service: cause,
            other_error: "",
            has_metadata: true,
            actions: &[],
            job: None,
            service: name,
        }
    }

    const fn failing_with(mut self, other_error: &'static str) -> Self {
        self.other_error = other_error;
        self
    }

    const fn with_actions(mut self, actions: &'static [&'static str]) -> Self {
        self.actions = actions;
        self
    }

    const fn with_job(mut self, action: &'static str) -> Self {
        self.job = Some(action);
        self
    }

    const fn without_metadata(mut self) -> Self {
        self.has_metadata = false;
        self
    }
}
