use crate::{Body, Initial, Literal, Operand, parse};

fn body(statements: &str) -> Body<'static> {
    parse(format!(".entry k() {{\n{statements}\n}}").leak()).unwrap().functions[0].parse_body().unwrap()
}

#[test]
fn inner_scopes_hide_registers_and_labels() {
    let body = body(".reg .b32 r<2>; L: mov.b32 r1, 0; { .reg.b16 r1; mov.b16 r1, 0; bra L; L: } bra L;");
    let first = |index: usize| &body.instructions[index].operands[0];
    assert_ne!(first(0), first(1));
    assert_eq!([first(2), first(3)], [&Operand::Label(3), &Operand::Label(0)]);
}

#[test]
fn constants_follow_c() {
    let operands =
        &body("op 1 + 2 * 3 << 1, -0x10, 017, (3 > 2) ? 5 : 6, WARP_SZ - 1, 1.5e+1, -0f3F800000;").instructions[0];
    let integers = [14, -16, 15, 5, 31].map(Literal::Integer);
    let expected = integers.into_iter().chain([Literal::F64(15f64.to_bits()), Literal::F32((-1f32).to_bits())]);
    assert_eq!(operands.operands, expected.map(Operand::Literal).collect::<Vec<_>>());
}

#[test]
fn short_rows_of_an_initialiser_are_padded() {
    let module = parse(".global .u16 a[2][3] = {{1}, {2, 3}}; .global .u8 b[] = {0xff00(generic(a) + 2)};").unwrap();
    assert_eq!(module.variables[0].size, 12);
    assert_eq!(module.variables[0].initial, [1, 0, 0, 2, 3].map(|value| Initial::Literal(Literal::Integer(value))));
    assert_eq!(module.variables[1].initial, [Initial::Address { symbol: "a", offset: 2, generic: true, shift: 8 }]);
}

#[test]
fn locations_chain_through_inlining() {
    let body = body(
        ".loc 1 9 1\n.loc 2 5 3, function_name f, inlined_at 1 9 1\n.loc 3 7 3, function_name g, inlined_at 2 5 3\nret;",
    );
    let chain = std::iter::successors(body.instructions[0].location, |&at| body.locations[at].inlined_at);
    assert_eq!(chain.map(|at| body.locations[at].line).collect::<Vec<_>>(), [7, 5, 9]);
}

#[test]
fn file_names_are_unescaped() {
    let file = crate::File { number: 1, path: "café \"x\".cu".to_owned(), is_system: false };
    assert_eq!(parse(r#".file 1 "caf\303\251 \"x\".cu""#).unwrap().files, [file]);
}

#[test]
fn errors_name_their_line() {
    assert_eq!(
        parse("/* a\nb */\n.global .u32 ;x").unwrap_err().to_string(),
        "PTX line 3: expected a directive before `x`"
    );
    let deep = format!(".global .u32 a = {}1;", "(".repeat(100_000));
    assert!(parse(&deep).unwrap_err().message.contains("nesting"));
}
