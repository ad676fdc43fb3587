macro_rules! pause {
    ($name:ident, $dialect:literal, $input:ty, $seconds:expr, $next:literal) => {
        asl_runtime::asl! {
            #[asl(dialect = $dialect)]
            mod $name = {
                "StartAt": "Pause",
                "States": {
                    "Pause": { "Type": "Wait", "Seconds": $seconds, "Next": $next },
                    "Done": { "Type": "Succeed" }
                }
            };
            type Input = $input;
        }
    };
}

pause!(right, "aws", Vec<u8>, 5, "Done");
pause!(wrong, "spec", u8, -5, "Dome");

fn main() {}
