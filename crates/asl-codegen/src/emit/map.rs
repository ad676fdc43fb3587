//! The fields of a Map state.

use proc_macro2::TokenStream;
use quote::quote;

use super::state::Module;
use super::table::optional;
use crate::ir::{Batcher, ExprKind, Map, Reader, Transformation, Writer};

pub fn emit(module: &mut Module<'_, '_>, map: &Map) {
    let unit = &module.scope.unit;
    let (body, distributed, label) = (
        unit.id(unit.machine[map.body].start),
        map.distributed,
        optional(map.label.as_ref()),
    );
    // AWS ignores `ItemsPath` beside a reader.
    let items = optional(
        map.items
            .as_ref()
            .filter(|_| map.reader.is_none())
            .map(|items| module.field("Items", "Items", items)),
    );
    let item_selector = module.template("ItemSelector", map.item_selector.as_ref());
    let max_concurrency = module.optional_amount("MaxConcurrency", map.max_concurrency.as_ref());
    let count = module.optional_amount(
        "ToleratedFailureCount",
        map.tolerated_failure_count.as_ref(),
    );
    let percentage = optional(
        map.tolerated_failure_percentage
            .as_ref()
            .map(|expr| module.field("ToleratedFailurePercentage", "Other", expr)),
    );
    let reader = optional(map.reader.as_ref().map(|fields| reader(module, fields)));
    let batcher = optional(map.batcher.as_ref().map(|fields| batcher(module, fields)));
    let writer = optional(map.writer.as_ref().map(|fields| writer(module, fields)));
    module.add_static(&quote! {
        pub static MAP: rt::Map = rt::Map {
            body: #body,
            distributed: #distributed,
            label: #label,
            items: #items,
            item_selector: #item_selector,
            max_concurrency: #max_concurrency,
            tolerated_count: #count,
            tolerated_percentage: #percentage,
            reader: #reader,
            batcher: #batcher,
            writer: #writer,
        };
    });
}

fn reader(module: &mut Module<'_, '_>, reader: &Reader) -> TokenStream {
    let is_parquet = |kind: &ExprKind| matches!(kind, ExprKind::String(text) if text == "PARQUET");
    let parquet = matches!(&reader.config.kind, ExprKind::Object(members) if members.iter().any(|(key, value)| key == "InputType" && is_parquet(&value.kind)));
    module
        .scope
        .unit
        .features
        .insert(if parquet { "parquet" } else { "object_store" });
    let resource = &reader.resource;
    let parameters = module.template(
        &format!("ItemReader/{}", module.parameters_field()),
        reader.parameters.as_ref(),
    );
    let config = module.eval("ItemReader/ReaderConfig", "Template", &reader.config);
    let max_items = module.optional_amount(
        "ItemReader/ReaderConfig/MaxItems",
        reader.max_items.as_ref(),
    );
    quote!(rt::Reader { resource: #resource, parameters: #parameters, config: #config, max_items: #max_items })
}

fn batcher(module: &mut Module<'_, '_>, batcher: &Batcher) -> TokenStream {
    let max_items =
        module.optional_amount("ItemBatcher/MaxItemsPerBatch", batcher.max_items.as_ref());
    let max_bytes = module.optional_amount(
        "ItemBatcher/MaxInputBytesPerBatch",
        batcher.max_bytes.as_ref(),
    );
    let batch_input = module.template("ItemBatcher/BatchInput", batcher.batch_input.as_ref());
    quote!(rt::Batcher { max_items: #max_items, max_bytes: #max_bytes, batch_input: #batch_input })
}

fn writer(module: &mut Module<'_, '_>, writer: &Writer) -> TokenStream {
    module
        .scope
        .unit
        .features
        .extend(writer.parameters.is_some().then_some("object_store"));
    let parameters = module.template(
        &format!("ResultWriter/{}", module.parameters_field()),
        writer.parameters.as_ref(),
    );
    let transformation = match writer.transformation {
        Transformation::None => quote!(None),
        Transformation::Compact => quote!(Compact),
        Transformation::Flatten => quote!(Flatten),
    };
    let json_lines = writer.json_lines;
    quote!(rt::Writer { parameters: #parameters, transformation: rt::Transformation::#transformation, json_lines: #json_lines })
}
