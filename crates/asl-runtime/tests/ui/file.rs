use asl_runtime::{TaskContext, TaskError, asl};

asl! {
    mod order = "../../../tmp/typo.asl.json";
    fn charge(u32) -> String;
}

asl! {
    mod unnamed;
}

// The outline keeps these from adding errors of their own.
struct Shop;

impl order::Tasks for Shop {
    async fn charge(&self, cents: u32, _: TaskContext<'_>) -> Result<String, TaskError> {
        Ok(cents.to_string())
    }
}

fn main() {
    let _ = order::Workflow::new(Shop);
}
