//! The workloads as users run them: with a declared input and output, from struct to struct.

use std::hint::black_box;

use asl_benches::shop::{
    self, Batch, Counter, Export, Job, Order, Parcel, Priced, Receipt, Report, Reservation,
    Summary, Verdict, borrowed, owned,
};
use asl_benches::workload::{COUNTER, FANOUT, FANOUT_ON_AWS, ORDER, ORDER_JSONATA, POLL};
use asl_benches::{Case, Input, Workload, by_hand};
use asl_runtime::{HandledBy, TaskContext, TaskError, TypedMachine, Workflow, asl};

/// Handlers that are ready at once. As in the baselines, the optimiser may not look through a result
/// and, if it is `OWNED`, has to build all of an argument.
struct Shop<const OWNED: bool>;

/// Declares one module, and its handlers.
macro_rules! workflow {
    ($module:ident($($setting:tt)*), $file:literal, $input:ty, $output:ty, $kind:ident $life:tt;
        $($name:ident($it:ident: $argument:ident) -> $result:ty = $call:expr;)*) => {
        workflow!(@with $module($($setting)*), $file, $input, $output; $($name($it: $kind $argument $life) -> $result = $call;)*);
    };
    (@with $module:ident($($setting:tt)*), $file:literal, $input:ty, $output:ty;
        $($name:ident($it:ident: $kind:ident $argument:ident ($($life:tt)*)) -> $result:ty = $call:expr;)*) => {
        asl! {
            #[asl($($setting)*)]
            mod $module = $file;
            type Input = $input;
            type Output = $output;
            $(fn $name($kind::$argument $($life)*) -> $result;)*
        }

        impl<const OWNED: bool> $module::Tasks for Shop<OWNED> {$(
            async fn $name(&self, $it: $kind::$argument $($life)*, _: TaskContext<'_>) -> Result<$result, TaskError> {
                if OWNED {
                    black_box(&$it);
                }
                Ok(black_box($call))
            }
        )*}
    };
}

/// Declares a workload's modules: with borrowed arguments in each dialect, with owned ones, and with
/// owned ones but without the setting.
macro_rules! workload {
    ([$typed:ident, $aws:ident, $owned:ident, $untyped:ident] $file:literal, $input:ty, $output:ty; $($tasks:tt)*) => {
        workflow!($typed(typed), $file, $input, $output, borrowed (<'_>); $($tasks)*);
        workflow!($aws(typed, dialect = "aws"), $file, $input, $output, borrowed (<'_>); $($tasks)*);
        workflow!($owned(typed), $file, $input, $output, owned (); $($tasks)*);
        workflow!($untyped(), $file, $input, $output, owned (); $($tasks)*);
    };
}

macro_rules! order_flow {
    ($modules:tt $file:literal) => {
        workload! { $modules $file, Order, Summary;
            validate(it: Check) -> Verdict = shop::validate(&it.order_id, &it.customer_id, it.total);
            charge(it: Payment) -> Receipt = shop::charge(&it.order_id, it.amount, &it.currency, &it.token);
            reserve(it: Basket) -> Reservation = shop::reserve(&it.order_id, &it.items);
            ship(it: Shipment) -> Parcel = shop::ship(&it.order_id, &it.address, &it.method);
        }
    };
}

order_flow!([order, order_aws, order_owned, order_untyped] "workloads/order.asl.json");
order_flow!([jsonata, jsonata_aws, jsonata_owned, jsonata_untyped] "workloads/order_jsonata.asl.json");

workload! { [fanout, fanout_aws, fanout_owned, fanout_untyped] "workloads/fanout.asl.json", Batch, Vec<Priced>;
    price(it: Quote) -> Priced = shop::price(&it.batch, it.index, it.item);
}

workload! { [poll, poll_aws, poll_owned, poll_untyped] "workloads/poll.asl.json", Export, Report;
    submit(it: Submission) -> Job = shop::submit(&it.name, it.parts);
    poll(it: Query) -> Job = shop::poll(&it.job_id, it.left);
}

workflow!(counter(typed), "workloads/counter.asl.json", Counter, Counter, owned (););
workflow!(counter_aws(typed, dialect = "aws"), "workloads/counter.asl.json", Counter, Counter, owned (););
workflow!(counter_untyped(), "workloads/counter.asl.json", Counter, Counter, owned (););

pub fn cases() -> Vec<Case> {
    let all = [
        typed::<order::Machine, false>(ORDER, "typed"),
        typed::<order_aws::Machine, false>(ORDER, "typed-aws"),
        typed::<order_owned::Machine, true>(ORDER, "typed-owned"),
        untyped::<order_untyped::Machine>(ORDER),
        typed::<jsonata::Machine, false>(ORDER_JSONATA, "typed"),
        typed::<jsonata_aws::Machine, false>(ORDER_JSONATA, "typed-aws"),
        typed::<jsonata_owned::Machine, true>(ORDER_JSONATA, "typed-owned"),
        untyped::<jsonata_untyped::Machine>(ORDER_JSONATA),
        typed::<fanout::Machine, false>(FANOUT, "typed"),
        typed::<fanout_owned::Machine, true>(FANOUT, "typed-owned"),
        untyped::<fanout_untyped::Machine>(FANOUT),
        typed::<fanout::Machine, false>(FANOUT_ON_AWS, "typed"),
        typed::<fanout_aws::Machine, false>(FANOUT_ON_AWS, "typed-aws"),
        typed::<poll::Machine, false>(POLL, "typed"),
        typed::<poll_aws::Machine, false>(POLL, "typed-aws"),
        typed::<poll_owned::Machine, true>(POLL, "typed-owned"),
        untyped::<poll_untyped::Machine>(POLL),
        typed::<counter::Machine, false>(COUNTER, "typed"),
        typed::<counter_aws::Machine, false>(COUNTER, "typed-aws"),
        untyped::<counter_untyped::Machine>(COUNTER),
    ];
    all.into_iter().flatten().collect()
}

/// Both modes of a workflow, which must not leave the typed code.
fn typed<M, const OWNED: bool>(workload: Workload, name: &str) -> [Case; 2]
where
    M: TypedMachine + HandledBy<Shop<OWNED>, Data = ()>,
    M::Input: Input<Output = M::Output>,
{
    let workflow = leak::<M, OWNED>();
    let cases = by_hand::modes(workload, name, async move |input| {
        Ok(workflow.run(input).await?)
    });
    cases.map(|case| {
        case.requiring(move || match workflow.untyped_states()[..] {
            [] => Ok(()),
            [state, ..] => Err(format!("it left the typed code at `{state}`").into()),
        })
    })
}

fn untyped<M>(workload: Workload) -> [Case; 2]
where
    M: HandledBy<Shop<true>, Data = ()>,
    M::Input: Input<Output = M::Output>,
{
    let workflow = leak::<M, true>();
    by_hand::modes(workload, "untyped", async move |input| {
        Ok(workflow.run(input).await?)
    })
}

fn leak<M: HandledBy<Shop<OWNED>>, const OWNED: bool>() -> &'static Workflow<M, Shop<OWNED>> {
    let workflow = Workflow::builder(Shop)
        .build()
        .expect("the workloads have no placeholders");
    Box::leak(Box::new(workflow))
}
