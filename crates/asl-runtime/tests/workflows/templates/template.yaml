Transform: AWS::Serverless-2016-10-31
Resources:
  Greet:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: greet.asl.json
      DefinitionSubstitutions:
        Function: !GetAtt Welcome.Arn
        Table: !Ref Guests
  Shell:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      DefinitionString: !Sub |
        {
          "QueryLanguage": "JSONata",
          "StartAt": "Refuse",
          "States": {
            "Refuse": { "Type": "Fail", "Error": "${!HOME}", "Cause": "{% '${!HOME} in ' & '${AWS::Region}' %}" }
          }
        }
