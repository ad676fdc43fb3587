StartAt: Charge
States:
  Charge:
    Type: Task
    Resource: charge
    Catch:
      - { ErrorEquals: [Busy], Next: Charge }
      - { ErrorEquals: [States.ALL], Next: Declined }
    Next: Paid?
  Paid?:
    Type: Choice
    Choices:
      - { Variable: $.paid, BooleanEquals: true, Next: Fulfil }
    Default: Pause
  Pause: { Type: Wait, Seconds: 60, Next: Charge }
  Fulfil:
    Type: Parallel
    Branches:
      - StartAt: Each item
        States:
          Each item:
            Type: Map
            ItemsPath: $.items
            ItemProcessor:
              StartAt: Pack
              States:
                Pack: { Type: Task, Resource: pack, End: true }
            End: true
      - StartAt: Cool off
        States:
          Cool off: { Type: Wait, Seconds: 3600, End: true }
    End: true
  Declined: { Type: Fail, Error: Declined }
