asl_runtime::asl! {
    #[asl(dialect = "azure", substitute("Table" = 7), placeholders = "no", fast)]
    #[asl(allow(unreachable_stat, unknown_state))]
    mod order = { "StartAt": "A", "States": { "A": { "Type": "Succeed" } } };
}

fn main() {}
