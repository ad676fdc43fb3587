asl_runtime::asl! {
    mod order = {
        "StartAt": "Charge",
        "States": { "Charge": { "Type": "Task", "Resource": "charge", "End": true } }
    };
    type Inptu = u8;
    type Output = u8;
    type Output = u16;
    fn nothing();
    fn method(&self, amount: u8);
    async fn eager(u8);
    #[state = 7]
    fn numbered(u8);
    struct Order;
    fn chrage(amount: u8) -> u8;
}

asl_runtime::asl!("order.asl.json");

fn main() {}
