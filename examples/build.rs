//! Compiles the workflow of the `build_script` example.

fn main() -> Result<(), asl_codegen::Error> {
    asl_codegen::Config::new()
        .deny("warnings")
        .declare(
            "mod order_jsonata;
            type Input = Order;
            type Output = Summary;
            fn charge(Payment) -> Receipt;
            fn reserve(Item) -> Reservation;
            fn ship(Shipment) -> Parcel;",
        )
        .compile("workflows/order_jsonata.asl.json")
}
