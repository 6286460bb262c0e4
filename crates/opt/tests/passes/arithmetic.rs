//! Operations that are expanded into others give what Rust's own arithmetic gives.

use crate::support::{compile, exact_floats, run};

/// Values at and around every power of two and its negation, and some others.
fn samples(bits: u32) -> Vec<u128> {
    let mut rng = fastrand::Rng::with_seed(bits.into());
    let edges = (0..bits).flat_map(|bit| [-1, 0, 1].map(|near| (1u128 << bit).wrapping_add_signed(near)));
    let mut values: Vec<u128> = edges.flat_map(|value| [value, value.wrapping_neg()]).collect();
    values.extend((0..200).map(|_| rng.u128(..) >> rng.u32(128 - bits..128)));
    values.into_iter().map(|value| value << (128 - bits) >> (128 - bits)).collect()
}

/// Runs `code`, which computes `%result` from `%a` and `%b`, all `bits` wide, on each pair at two levels.
fn check(bits: u32, code: &str, pairs: &[(u128, u128)], expected: impl Fn(u128, u128) -> u128) {
    let text = format!(
        "function @test ( i64 ) -> void kernel {{
         entry:
           %thread = zext i64 %tid.x
           %offset = mul i64 %thread, i64:32
           %first = ptradd i64 %p0, %offset
           %second = ptradd i64 %first, i64:16
           %a = load.a16 i{bits} %first
           %b = load.a16 i{bits} %second
           {code}
           store.a16 %first, %result
           return
         }}"
    );
    for level in [0, 3] {
        let ptx = compile(ir::text::parse(&text).unwrap(), level, exact_floats(), "");
        let mut buffers = [pairs.iter().flat_map(|&(a, b)| [a, b]).flat_map(u128::to_le_bytes).collect()];
        run(&ptx, pairs.len() as u32, &mut buffers).unwrap();
        for (&(a, b), bytes) in pairs.iter().zip(buffers[0].chunks(32)) {
            let got = u128::from_le_bytes(bytes[..16].try_into().unwrap());
            assert_eq!(
                got,
                expected(a, b) << (128 - bits) >> (128 - bits),
                "{code} of {a:#x} and {b:#x} at level {level}"
            );
        }
    }
}

fn signed(bits: u32, value: u128) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

fn random_pairs(bits: u32) -> Vec<(u128, u128)> {
    let (values, mut rng) = (samples(bits), fastrand::Rng::with_seed(1));
    values.iter().map(|&a| (a, values[rng.usize(..values.len())])).collect()
}

fn divide(op: &str, bits: u32, a: u128, b: u128) -> u128 {
    match op {
        "udiv" => a / b,
        "urem" => a % b,
        "sdiv" => signed(bits, a).wrapping_div(signed(bits, b)) as u128,
        _ => signed(bits, a).wrapping_rem(signed(bits, b)) as u128,
    }
}

const DIVISIONS: [&str; 4] = ["udiv", "urem", "sdiv", "srem"];

#[test]
fn division_by_constants() {
    for (bits, op) in [32, 64].into_iter().flat_map(|bits| DIVISIONS.map(|op| (bits, op))) {
        let small =
            [1, 2, 3, 5, 6, 7, 14, 15, 19, 30, 641, 1000, 1 << 20, 0x7fff_ffff].into_iter().flat_map(|d: i128| [d, -d]);
        let divisors = small.map(|divisor| divisor as u128).chain(samples(bits).into_iter().rev().step_by(17));
        for divisor in divisors.map(|divisor| divisor << (128 - bits) >> (128 - bits)).filter(|&divisor| divisor != 0) {
            let multiples = |a: u128| [a, a / divisor * divisor, (a / divisor * divisor).saturating_sub(1)];
            let pairs: Vec<_> =
                samples(bits).into_iter().step_by(2).flat_map(multiples).map(|a| (a, divisor)).collect();
            check(bits, &format!("%result = {op} i{bits} %a, i{bits}:{divisor}"), &pairs, |a, b| {
                divide(op, bits, a, b)
            });
        }
    }
}

#[test]
fn division_at_every_width() {
    for (bits, op) in [8, 16, 32, 64, 128].into_iter().flat_map(|bits| DIVISIONS.map(|op| (bits, op))) {
        let pairs: Vec<_> = random_pairs(bits).into_iter().filter(|&(_, b)| b != 0).collect();
        check(bits, &format!("%result = {op} i{bits} %a, %b"), &pairs, |a, b| divide(op, bits, a, b));
    }
}

#[test]
fn narrow_and_wide_integers() {
    for bits in [8, 16, 128] {
        let pairs = random_pairs(bits);
        let binary = |op, expected: &dyn Fn(u128, u128) -> u128| {
            check(bits, &format!("%result = {op} i{bits} %a, %b"), &pairs, expected)
        };
        binary("add", &u128::wrapping_add);
        binary("sub", &u128::wrapping_sub);
        binary("mul", &u128::wrapping_mul);
        binary("umin", &u128::min);
        binary("smax", &|a, b| signed(bits, a).max(signed(bits, b)) as u128);
        check(bits, &format!("%result = abs i{bits} %a"), &pairs, |a, _| signed(bits, a).unsigned_abs());
        check(bits, &format!("%result = bitreverse i{bits} %a"), &pairs, |a, _| a.reverse_bits() >> (128 - bits));
        let (to_word, from_word) = if bits < 32 { ("zext", "trunc") } else { ("trunc", "zext") };
        let zeros = format!("%count = clz i32 %a\n%result = {from_word} i{bits} %count");
        check(bits, &zeros, &pairs, |a, _| (a.leading_zeros() - (128 - bits)).into());
        let amounts: Vec<_> =
            pairs.iter().zip((0..=bits.into()).cycle()).map(|(&(a, _), amount)| (a, amount)).collect();
        let shift = |op, expected: &dyn Fn(u128, u128) -> u128| {
            check(bits, &format!("%amount = {to_word} i32 %b\n%result = {op} i{bits} %a, %amount"), &amounts, expected);
        };
        shift("shl", &|a, amount| a.unbounded_shl(amount as u32));
        shift("lshr", &|a, amount| a.unbounded_shr(amount as u32));
        shift("ashr", &|a, amount| signed(bits, a).unbounded_shr(amount as u32) as u128);
    }
}

#[test]
fn conversions_of_128_bits() {
    let pairs = random_pairs(128);
    let to_float = |cast, bits, expected: fn(u128) -> u64| {
        let code = format!("%float = {cast} f{bits} %a\n%bits = bits i{bits} %float\n%result = zext i128 %bits");
        check(128, &code, &pairs, |a, _| expected(a).into());
    };
    to_float("utof", 32, |a| (a as f32).to_bits().into());
    to_float("stof", 32, |a| (a as i128 as f32).to_bits().into());
    to_float("utof", 64, |a| (a as f64).to_bits());
    to_float("stof", 64, |a| (a as i128 as f64).to_bits());
    let doubles: Vec<_> = pairs.iter().map(|&(a, _)| ((a as i128 as f64 / 3.0).to_bits().into(), 0)).collect();
    let code = "%bits = trunc i64 %a\n%float = bits f64 %bits\n%result = ftos i128 %float";
    check(128, code, &doubles, |a, _| f64::from_bits(a as u64) as i128 as u128);
}
