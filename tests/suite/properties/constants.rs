//! Functions free of undefined behaviour, each evaluated as a constant and run on inputs that no optimiser knows.

use super::pick;
use fastrand::Rng;
use std::fmt::Write;

const TYPES: [&str; 9] =
    ["bool", "signed char", "unsigned char", "short", "int", "unsigned", "long long", "unsigned long", "__int128"];
const PLACES: [&str; 9] =
    ["a", "b", "s.small", "s.bits", "s.flags", "s.wide", "s.table[a & 3]", "*cursor", "s.table[1]"];

const STATE: &str =
    "struct State { short small; int bits : 5; unsigned flags : 11; unsigned __int128 wide; long table[4]; };
template <class T> BOTH constexpr T divide(T a, T b) { return b == 0 || b == T(-1) ? a : a / b + a % b; }
";

pub fn program(rng: &mut Rng) -> String {
    let (mut text, mut checks) = (String::from(STATE), String::new());
    for function in 0..40 {
        let body: String = (0..5).map(|_| format!("    {}\n", statement(rng, 2))).collect();
        let sum = PLACES.map(|place| format!("(unsigned long)({place})")).join(" * 31 ^ ");
        writeln!(text, "BOTH constexpr unsigned long f{function}(unsigned long a, int b) {{").unwrap();
        writeln!(text, "    State s{{1, -2, 3}};\n    long *cursor = s.table + 2;\n{body}    return {sum};\n}}")
            .unwrap();
        let (a, b) = (rng.u64(..), rng.i32(-999..999));
        writeln!(checks, "    {{ constexpr unsigned long folded = f{function}({a}ul, {b}); LOG(folded); }}").unwrap();
        writeln!(checks, "    {{ volatile unsigned long a = {a}ul; volatile int b = {b}; LOG(f{function}(a, b)); }}")
            .unwrap();
    }
    format!("{text}BOTH void record(Log &log) {{\n{checks}}}\n")
}

fn statement(rng: &mut Rng, depth: u32) -> String {
    let (value, place) = (expression(rng, 3), pick(rng, &PLACES));
    let mut inner = || statement(&mut rng.fork(), depth.saturating_sub(1));
    match if depth == 0 { 0 } else { value.len() % 7 } {
        1 => format!("if ({value}) {{ {} }} else {{ {} }}", inner(), inner()),
        2 => format!("for (int i = 0; i < 3; ++i) {{ {} if (({value}) & 1) continue; {} }}", inner(), inner()),
        3 => format!(
            "switch (int(({value}) & 3)) {{ case 0: {} default: {} break; case 2: {} }}",
            inner(),
            inner(),
            inner()
        ),
        4 => format!("{{ State copy = s; {} s.small ^= copy.bits; cursor = &s.table[({value}) & 3]; }}", inner()),
        _ => format!("{place} {} {value};", pick(rng, &["=", "^=", "|=", "=", "&="])),
    }
}

fn expression(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return if rng.u32(..4) == 0 {
            format!("({})", rng.i64(..) >> rng.u32(1..64))
        } else {
            pick(rng, &PLACES).into()
        };
    }
    let (ty, left, right) =
        (pick(rng, &TYPES), expression(rng, depth - 1), expression(&mut rng.fork(), rng.u32(..depth)));
    let unsigned = pick(rng, &["unsigned", "unsigned long", "unsigned __int128"]);
    let inner = match rng.u32(..8) {
        0 | 1 => format!("({unsigned}){left} {} ({unsigned}){right}", pick(rng, &["+", "-", "*"])),
        2 => format!("{left} {} {right}", pick(rng, &["&", "|", "^", "<", ">=", "==", "&&", "||"])),
        3 => format!("{left} {} ({right} & 31)", pick(rng, &["<<", ">>"])),
        4 => format!("divide<{}>({left}, {right})", pick(rng, &TYPES[3..])),
        5 => format!("{left} & 4 ? ~{right} : !{right}"),
        6 => format!("(long)(({})(short){left} / ((unsigned char){right} + 0.5f))", pick(rng, &["float", "double"])),
        _ => format!("__builtin_popcountll({left}) - __builtin_clz({right} | 1)"),
    };
    format!("({ty})({inner})")
}
