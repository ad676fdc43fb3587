StartAt: Reserve stock
States:
  Reserve stock: { Type: Task, Resource: reserve, ResultPath: null, Next: Charge card }
  Charge card:
    Type: Task
    Comment: Takes the payment. The provider is often busy in the evening.
    Resource: charge
    Parameters: { card.$: $.card, cents.$: $.cents }
    ResultPath: $.payment
    Retry:
      - { ErrorEquals: [Payments.Busy], IntervalSeconds: 1, BackoffRate: 1 }
      - { ErrorEquals: [Payments.Down], IntervalSeconds: 900 }
    Catch:
      - { ErrorEquals: [Payments.Declined, Rust.Cancelled], ResultPath: $.error, Next: Release stock }
    Next: Large order?
  Large order?:
    Type: Choice
    Choices:
      - { Variable: $.cents, NumericGreaterThan: 50000, Next: Ask a manager }
    Default: Fulfil
  Ask a manager:
    Type: Task
    Resource: arn:aws:states:::sqs:sendMessage.waitForTaskToken
    Parameters: { QueueUrl: approvals, MessageBody: { token.$: $$.Task.Token } }
    TimeoutSeconds: 86400
    ResultPath: $.approval
    Next: Fulfil
  Fulfil:
    Type: Parallel
    ResultPath: null
    Branches:
      - StartAt: Each item
        States:
          Each item:
            Type: Map
            ItemsPath: $.items
            ItemProcessor:
              StartAt: Pack
              States:
                Pack:
                  Type: Task
                  Resource: pack
                  Retry: [{ ErrorEquals: [Warehouse.Jammed], IntervalSeconds: 3600 }]
                  End: true
            End: true
      - StartAt: Send receipt
        States:
          Send receipt: { Type: Task, Resource: mail, End: true }
    End: true
  Release stock: { Type: Task, Resource: release, ResultPath: null, Next: Declined }
  Declined: { Type: Fail, Error: Order.Declined, Cause: The order was not paid. }
