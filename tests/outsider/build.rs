fn main() -> Result<(), asl_codegen::Error> {
    asl_codegen::compile("workflows")
}
