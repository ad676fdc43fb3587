//! Names and secrets that nobody can guess.

pub(crate) fn bits() -> u128 {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    u128::from_le_bytes(bytes)
}

pub(crate) fn uuid() -> String {
    asl_runtime::__private::engine::uuid(bits())
}
