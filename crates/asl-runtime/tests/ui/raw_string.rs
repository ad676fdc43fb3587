asl_runtime::asl! {
    mod json = r#"{"StartAt": "Caf\u00e9", "States": {"Cafe": {"Type": "Succeed"}}}"#;
}

asl_runtime::asl! {
    mod yaml = r"
        StartAt: Ship
        States:
          Ship:
            Type: Sucseed
    ";
}

fn main() {}
