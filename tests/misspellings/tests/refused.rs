//! Misspelling any one name that the order example reads fails the build.

#[path = "../mutants.rs"]
mod mutants;

use std::process::Command;

#[test]
fn each_misspelling_has_its_own_error() {
    let mutants = mutants::mutants();
    assert!(mutants.len() > 50, "only {} mutants", mutants.len());
    for front_end in ["macro", "script"] {
        let build = Command::new(env!("CARGO"))
            .args(["build", "--package=asl-misspellings", "--color=never"])
            .env("ASL_FRONT_END", front_end)
            .output()
            .unwrap();
        let log = String::from_utf8(build.stderr).unwrap();
        let errors: Vec<_> = log.split("\nerror").skip(1).collect();
        for (name, _) in &mutants {
            let file = format!("{name}.json:");
            let mut own = errors.iter().filter(|error| error.contains(&file));
            let is_right = if name.ends_with("_original") {
                own.next().is_none()
            } else {
                own.any(|error| error.contains(mutants::TYPO))
            };
            assert!(is_right, "{log}\nwrong verdict on {name}, by {front_end}");
        }
        println!("{front_end}: {} mutants refused", mutants.len() - 2);
    }
}
