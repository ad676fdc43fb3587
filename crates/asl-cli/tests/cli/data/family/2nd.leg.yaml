QueryLanguage: JSONata
StartAt: Ship
States:
  Ship:
    Type: Task
    Resource: arn:aws:states:us-east-1:000000000000:activity:ship
    Output:
      machine: "{% $states.context.StateMachine.Name %}"
      input: "{% $states.input %}"
      parcel: "{% $states.result %}"
    End: true
