QueryLanguage: JSONata
StartAt: Parts
States:
  Parts:
    Type: Map
    ItemReader:
      Resource: arn:aws:states:::s3:getObject
      Arguments: { Bucket: stock, Key: parts.csv }
      ReaderConfig: { InputType: CSV, CSVHeaderLocation: FIRST_ROW }
    ItemProcessor:
      ProcessorConfig: { Mode: DISTRIBUTED, ExecutionType: EXPRESS }
      StartAt: Name
      States:
        Name: { Type: Succeed, Output: "{% $states.input.name %}" }
    Assign: { part: "{% $states.result[0] %}" }
    Next: Create
  Create:
    Type: Task
    Resource: arn:aws:states:::aws-sdk:sqs:createQueue
    Arguments: { QueueName: parts }
    Assign: { queue: "{% $states.result.QueueUrl %}" }
    Next: Send
  Send:
    Type: Task
    Resource: arn:aws:states:::sqs:sendMessage
    Arguments: { QueueUrl: "{% $queue %}", MessageBody: "{% $part %}" }
    Next: Receive
  Receive:
    Type: Task
    Resource: arn:aws:states:::aws-sdk:sqs:receiveMessage
    Arguments: { QueueUrl: "{% $queue %}" }
    Assign: { received: "{% $states.result.Messages[0].Body %}" }
    Next: Describe
  Describe:
    Type: Task
    Resource: arn:aws:states:::aws-sdk:dynamodb:describeTable
    Arguments: { TableName: missing }
    Assign: { mocked: "{% $states.result.Table.TableName %}" }
    Next: Fetch
  Fetch:
    Type: Task
    Resource: arn:aws:states:::http:invoke
    Arguments:
      ApiEndpoint: "{% $states.context.Execution.Input.url & '/moto-api/data.json' %}"
      Method: GET
      InvocationConfig:
        ConnectionArn: arn:aws:events:us-east-1:123456789012:connection/own-api/1
    Output:
      received: "{% $received %}"
      mocked: "{% $mocked %}"
      status: "{% $states.result.StatusCode %}"
    End: true
