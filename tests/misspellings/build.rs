//! Hands every mutant to the front end that `ASL_FRONT_END` names, so that one run of rustc judges
//! them all. Without that variable the library is empty.

mod mutants;

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

const DECLARATIONS: &str = "
    type Input = Order;
    type Output = Summary;
    fn charge(Payment) -> Receipt;
    fn reserve(Item) -> Reservation;
    fn ship(Shipment) -> Parcel;";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=ASL_FRONT_END");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut code = String::new();
    if let Ok(front_end) = env::var("ASL_FRONT_END") {
        code += "use asl_examples::shop::*;\n";
        for (name, definition) in mutants::mutants() {
            let file = out.join(format!("{name}.json"));
            fs::write(&file, definition)?;
            if front_end == "macro" {
                let file = file.to_string_lossy();
                let module = format!("#[asl(deny(warnings))] mod {name} = {file:?};");
                writeln!(code, "asl_runtime::asl! {{ {module} {DECLARATIONS} }}")?;
                continue;
            }
            let compiled = asl_codegen::Config::new()
                .deny("warnings")
                .declare(format!("mod {name}; {DECLARATIONS}"))
                .compile(&file);
            // A user's script would stop at this error. Here it joins the others.
            match compiled {
                Ok(()) => writeln!(code, "asl_runtime::include_asl!({name:?});")?,
                Err(error) => writeln!(code, "compile_error!({:?});", error.to_string())?,
            }
        }
    }
    Ok(fs::write(out.join("mutants.rs"), code)?)
}
