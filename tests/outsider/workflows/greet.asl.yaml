QueryLanguage: JSONata
StartAt: Greet
States:
  Greet:
    Type: Task
    Resource: shout
    Arguments: "{% 'hello, ' & $states.input.name %}"
    End: true
