use crate::{TYPO, asl};

#[test]
fn the_module_is_named_after_the_file() {
    let rust = asl(&["generate", "order.asl.yaml"], "").stdout;
    assert!(
        rust.starts_with("// @generated") && rust.contains("pub mod order {"),
        "{rust}"
    );
}

#[test]
fn the_skeleton_has_the_declared_types() {
    let declare = "mod shop; fn charge(Card) -> Receipt;";
    let rust = asl(
        &[
            "generate",
            "--handlers",
            "--declare",
            declare,
            "order.asl.yaml",
        ],
        "",
    )
    .stdout;
    for part in [
        "shop::Tasks",
        "async fn charge",
        "Card",
        "Receipt",
        "async fn pack",
        "}\n\n    ///",
    ] {
        assert!(rust.contains(part), "{part} in {rust}");
    }
}

#[test]
fn nothing_is_printed_beside_errors() {
    let invalid = asl(&["generate", "-"], TYPO);
    assert_eq!((invalid.status, invalid.stdout.as_str()), (1, ""));
    let misused = asl(
        &[
            "generate",
            "--declare",
            "mod a; fn refund(A);",
            "order.asl.yaml",
        ],
        "",
    );
    assert_eq!((misused.status, misused.stdout.as_str()), (2, ""));
    assert!(misused.stderr.contains("refund"), "{}", misused.stderr);
}

#[test]
fn a_built_in_task_has_no_handler_in_the_skeleton() {
    let text = "
StartAt: A
States:
  A: {Type: Task, Resource: 'arn:aws:states:::sqs:sendMessage', Next: B}
  B: {Type: Task, Resource: charge, End: true}";
    let rust = asl(&["generate", "--handlers", "--aws", "-"], text).stdout;
    assert!(
        rust.contains("async fn charge") && !rust.contains("sqs"),
        "{rust}"
    );
    let rust = asl(&["generate", "--aws", "-"], text).stdout;
    assert!(rust.contains("::asl_aws::"), "{rust}");
}
