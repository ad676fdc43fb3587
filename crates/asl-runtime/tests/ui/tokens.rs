asl_runtime::asl! {
    mod several = {
        "StartAt": "Pause",
        "States": {
            "Pause": { "Type": "Wait", "Seconds": -5, "Next": "Shp" },
            "Ship": { "Type": "Pass", "InputPath": "$.items[0.sku", "Next": ["Done"] },
            "Done": { "Type": "Pass", "Result": [0x10, 007, 1_000, 2., 3u8, -1.5e3], "End": true }
        }
    };
}

asl_runtime::asl! {
    mod trailing_comma = { "StartAt": "A", "States": { "A": { "Type": "Succeed" }, } };
}

fn main() {}
