use asl_runtime::{TaskContext, TaskError, asl};

struct Order;
struct Summary;
struct Payment;
struct Receipt;
struct Approval;
enum ChargeError {}

asl! {
    mod order = { "StartAt": "Charge", "States": {
        "Charge": { "Type": "Task", "Resource": "charge", "Retry": [{ "ErrorEquals": ["Busy"] }], "Next": "Ask" },
        "Ask": { "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "Parameters": {}, "End": true }
    } };
    type Input = Order;
    type Output = Summary;
    #[errors(ChargeError)]
    fn charge(Payment) -> Receipt;
    #[state = "Ask"]
    fn ask(()) -> Approval;
}

#[derive(serde::Serialize, asl_runtime::Shape)]
struct Item {
    id: u32,
}

#[derive(asl_runtime::Shape)]
struct Label<'a> {
    text: &'a str,
}

// However often a type is used, what it lacks is said once.
asl! {
    #[asl(typed)]
    mod typed = { "StartAt": "Pick", "States": {
        "Pick": { "Type": "Task", "Resource": "pick", "Next": "Label" },
        "Label": { "Type": "Task", "Resource": "label", "Parameters": { "text": "lamp" }, "Next": "Weigh" },
        "Weigh": { "Type": "Task", "Resource": "weigh", "Parameters": { "id.$": "$.id" }, "ResultPath": null, "End": true }
    } };
    type Input = Item;
    type Output = Item;
    fn pick(Item) -> Item;
    fn label(Label<'_>) -> Item;
    fn weigh(&Item) -> Receipt;
}

struct Shop;

impl order::Tasks for Shop {
    async fn charge(&self, _: Payment, _: TaskContext<'_>) -> Result<Receipt, ChargeError> {
        Ok(Receipt)
    }

    async fn ask(&self, (): (), _: TaskContext<'_>) -> Result<(), TaskError> {
        Ok(())
    }
}

async fn run() {
    _ = order::Workflow::new(Shop).run(Order).await;
}

fn main() {
    _ = run();
}
