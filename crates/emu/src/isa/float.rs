//! Floating-point arithmetic. The common forms run on the vector units; the rest goes lane by lane through `f64`.

use ptx::{Opcode, Type};
use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, Round};

use super::{approximate, half};
use crate::code::{Decoded, Decoder, Flow, Undecodable};
use crate::float::{Format, Rounding, canonical, flushed, narrowed, saturate, sum_rounded_to_odd};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Add,
    Subtract,
    Multiply,
    Fma,
    Divide,
    Reciprocal,
    SquareRoot,
}

/// What an instruction does to its inputs and its result, besides the arithmetic.
#[derive(Clone, Copy)]
pub struct Finish {
    pub rounding: Rounding,
    pub flushes: bool,
    pub saturates: bool,
    pub relu: bool,
}

impl Finish {
    pub fn take(d: &mut Decoder) -> Finish {
        let rounding = d.rounding("").unwrap_or(Rounding::Nearest);
        Finish { rounding, flushes: d.has("ftz"), saturates: d.has("sat"), relu: d.has("relu") }
    }

    pub fn input(self, format: Format, bits: u64) -> f64 {
        format.decode(if self.flushes { format.flush(bits) } else { bits })
    }

    pub fn output(self, format: Format, value: f64) -> u64 {
        let value = if self.saturates { saturate(value) } else { value };
        let bits = format.encode(if self.relu && value <= 0.0 { 0.0 } else { value }, self.rounding);
        // A result is flushed if it would be subnormal when rounded to full precision.
        let is_tiny =
            || format.decode(format.encode(2.0 * value, self.rounding)).abs() < 2.0 * format.smallest_normal();
        if self.flushes && value.abs() < format.smallest_normal() && is_tiny() { bits & format.sign() } else { bits }
    }
}

pub fn decode(d: &mut Decoder) -> Decoded {
    let (opcode, ty, finish) = (d.instruction.opcode, d.ty()?, Finish::take(d));
    let approximate = d.any_of(&["approx", "full"]);
    let operation = match opcode {
        Opcode::Add => Operation::Add,
        Opcode::Sub => Operation::Subtract,
        Opcode::Mul => Operation::Multiply,
        Opcode::Fma | Opcode::Mad => Operation::Fma,
        Opcode::Div if approximate == Some("approx") => return approximate_quotient(d, finish),
        Opcode::Div => Operation::Divide,
        Opcode::Rcp | Opcode::Rsqrt if ty == Type::F64 && finish.flushes => return upper_word_estimate(d, finish),
        Opcode::Rcp => Operation::Reciprocal,
        Opcode::Sqrt => Operation::SquareRoot,
        Opcode::Abs | Opcode::Neg | Opcode::Copysign => return sign(d, ty, finish),
        Opcode::Min | Opcode::Max => return min_or_max(d, ty, finish),
        _ => return transcendental(d, ty, finish),
    };
    let plain = finish.rounding == Rounding::Nearest && !finish.saturates;
    let multiplies = matches!(operation, Operation::Multiply | Operation::Fma);
    if multiplies && matches!(ty, Type::F32 | Type::F64) {
        d.flow = Flow::Multiplies;
    }
    let is_sum = multiplies || matches!(operation, Operation::Add | Operation::Subtract);
    match ty {
        Type::F16 | Type::F16x2 | Type::Bf16 | Type::Bf16x2 if is_sum && plain && !finish.flushes && !finish.relu => {
            half::multiply_add(d, ty, [multiplies, operation != Operation::Multiply, operation == Operation::Subtract])
        }
        Type::F32 if operation == Operation::Fma && !plain && !finish.flushes && !finish.saturates => d.map3(
            #[inline(always)]
            move |a: f32, b: f32, c: f32| {
                let sum = sum_rounded_to_odd(f64::from(a) * f64::from(b), c.into(), finish.rounding);
                canonical(narrowed(sum, finish.rounding))
            },
        ),
        Type::F32 if plain && finish.flushes => single::<true>(d, operation),
        Type::F32 if plain => single::<false>(d, operation),
        Type::F64 if plain => double(d, operation),
        Type::F64 => elementwise(d, ty, operation.inputs(), move |_, inputs| {
            operation.directed_double(inputs.map(f64::from_bits), finish.rounding).to_bits()
        }),
        _ => elementwise(d, ty, operation.inputs(), move |format, inputs| {
            finish
                .output(format, operation.for_narrowing(inputs.map(|bits| finish.input(format, bits)), finish.rounding))
        }),
    }
}

/// Emits a function of the bits of up to three values, for each value that the type packs.
pub fn elementwise(
    d: &mut Decoder,
    ty: Type,
    inputs: usize,
    function: impl Fn(Format, [u64; 3]) -> u64 + Send + Sync + 'static,
) -> Decoded {
    let (format, count) = Format::of(ty).ok_or(Undecodable::Form)?;
    d.scalar(ty, &[ty; 3][..inputs], move |[a, b, c, _]| {
        let element = |index| function(format, [a, b, c].map(|bits| format.unpack(bits, index)));
        (0..count).fold(0, |packed, index| packed | element(index) << (index * format.bits()))
    })
}

fn single<const FLUSHES: bool>(d: &mut Decoder, operation: Operation) -> Decoded {
    let flush = |value| if FLUSHES { flushed(value) } else { value };
    // Twice the result shows whether it is subnormal when rounded to full precision.
    let out = move |value: f32, twice: f32| {
        canonical(if FLUSHES && twice.abs() < 2.0 * f32::MIN_POSITIVE { 0f32.copysign(value) } else { flush(value) })
    };
    match operation {
        Operation::Add => d.map2(move |a, b| out(flush(a) + flush(b), 1.0)),
        Operation::Subtract => d.map2(move |a, b| out(flush(a) - flush(b), 1.0)),
        Operation::Multiply => d.map2(move |a, b| out(flush(a) * flush(b), 2.0 * flush(a) * flush(b))),
        Operation::Fma => d.map3(move |a, b, c| {
            let (a, b, c): (f32, f32, f32) = (flush(a), flush(b), flush(c));
            out(a.mul_add(b, c), (2.0 * a).mul_add(b, 2.0 * c))
        }),
        Operation::Divide => d.map2(move |a, b| out(flush(a) / flush(b), 2.0 * flush(a) / flush(b))),
        Operation::Reciprocal => d.map1(move |a| out(flush(a).recip(), 1.0)),
        Operation::SquareRoot => d.map1(move |a| out(flush(a).sqrt(), 1.0)),
    }
}

fn double(d: &mut Decoder, operation: Operation) -> Decoded {
    match operation {
        Operation::Add => d.map2(|a: f64, b: f64| a + b),
        Operation::Subtract => d.map2(|a: f64, b: f64| a - b),
        Operation::Multiply => d.map2(|a: f64, b: f64| a * b),
        Operation::Fma => d.map3(f64::mul_add),
        Operation::Divide => d.map2(|a: f64, b: f64| a / b),
        Operation::Reciprocal => d.map1(f64::recip),
        Operation::SquareRoot => d.map1(f64::sqrt),
    }
}

impl Operation {
    fn inputs(self) -> usize {
        match self {
            Operation::Reciprocal | Operation::SquareRoot => 1,
            Operation::Fma => 3,
            _ => 2,
        }
    }

    /// For inputs of single precision or less, a value that rounds to their format as the exact result does. Their
    /// products are exact, and a quotient or root never falls close enough to a boundary to be moved across it.
    fn for_narrowing(self, [a, b, c]: [f64; 3], rounding: Rounding) -> f64 {
        match self {
            Operation::Add => sum_rounded_to_odd(a, b, rounding),
            Operation::Subtract => sum_rounded_to_odd(a, -b, rounding),
            Operation::Multiply => a * b,
            Operation::Fma => sum_rounded_to_odd(a * b, c, rounding),
            Operation::Divide => a / b,
            Operation::Reciprocal => a.recip(),
            Operation::SquareRoot => a.sqrt(),
        }
    }

    fn directed_double(self, inputs: [f64; 3], rounding: Rounding) -> f64 {
        let round = match rounding {
            Rounding::Up => Round::TowardPositive,
            Rounding::Down => Round::TowardNegative,
            _ => Round::TowardZero,
        };
        let soft = |value: f64| Double::from_bits(value.to_bits().into());
        let [a, b, c] = inputs.map(soft);
        let result = match self {
            Operation::Add => a.add_r(b, round),
            Operation::Subtract => a.sub_r(b, round),
            Operation::Multiply => a.mul_r(b, round),
            Operation::Fma => a.mul_add_r(b, c, round),
            Operation::Divide => a.div_r(b, round),
            Operation::Reciprocal => soft(1.0).div_r(a, round),
            Operation::SquareRoot => return directed_root(inputs[0], rounding == Rounding::Up),
        };
        f64::from_bits(result.value.to_bits() as u64)
    }
}

fn directed_root(value: f64, up: bool) -> f64 {
    // Scaling a tiny value keeps the residue from underflowing.
    let scale = if value < 1.0 { 2f64.powi(200) } else { 1.0 };
    let root = value.sqrt();
    let excess = (root * scale).mul_add(root * scale, -(value * scale * scale));
    match up {
        true if excess < 0.0 => root.next_up(),
        false if excess > 0.0 => root.next_down(),
        _ => root,
    }
}

/// `div.approx` multiplies by a reciprocal, which underflows for the largest divisors.
fn approximate_quotient(d: &mut Decoder, finish: Finish) -> Decoded {
    let flush = move |value| if finish.flushes { flushed(value) } else { value };
    d.map2(move |a: f32, b: f32| {
        let underflows = b.abs() > 2f32.powi(126);
        canonical(flush(if underflows { a * 0f32.copysign(b) } else { flush(a) / flush(b) }))
    })
}

/// `rcp.approx.ftz.f64` and `rsqrt.approx.ftz.f64` read and write only the upper word.
fn upper_word_estimate(d: &mut Decoder, finish: Finish) -> Decoded {
    const UPPER: u64 = !0 << 32;
    let root = d.instruction.opcode == Opcode::Rsqrt;
    elementwise(d, Type::F64, 1, move |format, [a, ..]| {
        let value = finish.input(format, a & UPPER);
        let estimate = if root { value.sqrt().recip() } else { value.recip() };
        UPPER & if estimate.is_nan() { format.nan() } else { finish.output(format, estimate) }
    })
}

fn transcendental(d: &mut Decoder, ty: Type, finish: Finish) -> Decoded {
    let flush = move |value| if finish.flushes { flushed(value) } else { value };
    macro_rules! single {
        ($function:path) => {
            return d.map1(
                #[inline(always)]
                move |a| canonical(flush($function(flush(a)))),
            )
        };
    }
    let function: fn(f64) -> f64 = match d.instruction.opcode {
        Opcode::Sin if ty == Type::F32 => single!(approximate::sin),
        Opcode::Cos if ty == Type::F32 => single!(approximate::cos),
        Opcode::Lg2 if ty == Type::F32 => single!(approximate::log2),
        Opcode::Ex2 if ty == Type::F32 => single!(approximate::exp2),
        Opcode::Tanh if ty == Type::F32 => single!(approximate::tanh),
        Opcode::Rsqrt if ty == Type::F32 => {
            return d.map1(move |a: f32| canonical(flush(a).sqrt().recip()));
        }
        Opcode::Rsqrt => |value| value.sqrt().recip(),
        Opcode::Ex2 => f64::exp2,
        Opcode::Tanh => f64::tanh,
        _ => return Err(Undecodable::Form),
    };
    elementwise(d, ty, 1, move |format, [a, ..]| finish.output(format, function(finish.input(format, a))))
}

fn sign(d: &mut Decoder, ty: Type, finish: Finish) -> Decoded {
    let negates = d.instruction.opcode == Opcode::Neg;
    match (d.instruction.opcode, ty) {
        (Opcode::Copysign, Type::F32) => d.map2(|sign: f32, value: f32| value.copysign(sign)),
        (Opcode::Copysign, Type::F64) => d.map2(|sign: f64, value: f64| value.copysign(sign)),
        (Opcode::Neg, Type::F64) => d.map1(|a: f64| -a),
        (Opcode::Abs, Type::F64) => d.map1(f64::abs),
        (_, Type::F32) => d.map1(move |a: f32| {
            let a = if finish.flushes { flushed(a) } else { a };
            canonical(if negates { -a } else { a.abs() })
        }),
        _ => elementwise(d, ty, 1, move |format, [a, ..]| {
            let a = finish.input(format, a);
            finish.output(format, if negates { -a } else { a.abs() })
        }),
    }
}

/// The smaller or larger value, where -0 is less than +0 and a NaN loses to a number.
macro_rules! extreme {
    ($float:ty, $a:expr, $b:expr, $larger:expr) => {{
        let (a, b): ($float, $float) = ($a, $b);
        let a_is_less = a < b || (a == b && a.is_sign_negative());
        if b.is_nan() || (!a.is_nan() && a_is_less != $larger) { a } else { b }
    }};
}

pub(super) use extreme;

fn min_or_max(d: &mut Decoder, ty: Type, finish: Finish) -> Decoded {
    let (larger, keeps_nan) = (d.instruction.opcode == Opcode::Max, d.has("NaN"));
    let magnitudes = d.has("xorsign") && d.has("abs");
    match ty {
        Type::F64 => d.map2(move |a, b| extreme!(f64, a, b, larger)),
        Type::F32 if !keeps_nan && !magnitudes => {
            let flush = move |value| if finish.flushes { flushed(value) } else { value };
            d.map2(move |a, b| canonical(extreme!(f32, flush(a), flush(b), larger)))
        }
        _ => elementwise(d, ty, 2, move |format, [a, b, _]| {
            let sign = if magnitudes { format.sign() } else { 0 };
            let [x, y] = [a, b].map(|bits| finish.input(format, bits & !sign));
            let chosen = if keeps_nan && (x.is_nan() || y.is_nan()) { f64::NAN } else { extreme!(f64, x, y, larger) };
            finish.output(format, chosen) | if chosen.is_nan() { 0 } else { (a ^ b) & sign }
        }),
    }
}
