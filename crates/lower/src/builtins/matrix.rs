//! The builtins behind `nvcuda::wmma`, such as `__hmma_m16n16k16_ld_a`. Each is one `wmma` instruction.

use super::{Entry, Invocation, operand_list, read_all};
use crate::frame::Frame;
use crate::place;
use ir::{Args, Asm, AsmInput, Effects, Type, Value};

/// Each prefix, with the PTX types of its factors and of its sums where the name's end does not tell.
const FAMILIES: &[(&str, &str, &str)] = &[
    ("__hmma_", "f16", "f32"),
    ("__imma_", "s8", "s32"),
    ("__bmma_", "b1", "s32"),
    ("__dmma_", "f64", "f64"),
    ("__mma_bf16_", "bf16", "f32"),
    ("__mma_tf32_", "tf32", "f32"),
    ("__mma_", "tf32", "f32"),
];

struct Name<'n> {
    /// `m16n16k16`, and its three numbers.
    shape: &'n str,
    sizes: [usize; 3],
    /// `ld_a`, `st_c_f32`, `mma_f16f32`…
    operation: &'n str,
    factor: &'n str,
    sum: &'n str,
}

/// The registers that hold one lane's part of a matrix.
#[derive(Clone, Copy)]
struct Fragment<'n> {
    element: &'n str,
    ty: Type,
    count: usize,
}

pub fn find(name: &str) -> Option<Entry> {
    let is_product = parse(name)?.operation.starts_with("mma");
    Some(if is_product { (multiply, 5) } else { (transfer, 4) })
}

fn parse(name: &str) -> Option<Name<'_>> {
    let (rest, factor, sum) = FAMILIES.iter().find_map(|&(prefix, a, c)| Some((name.strip_prefix(prefix)?, a, c)))?;
    let (shape, operation) = rest.split_once('_')?;
    let mut numbers = shape.strip_prefix('m')?.split(['n', 'k']).map(|number| number.parse().ok());
    let sizes = [numbers.next()??, numbers.next()??, numbers.next()??];
    let last = operation.rsplit('_').next()?;
    let factor = if matches!(last, "s8" | "u8" | "s4" | "u4") { last } else { factor };
    Some(Name { shape, sizes, operation, factor, sum: if last == "f16" { last } else { sum } })
}

fn fragment(element: &str, elements: usize) -> Fragment<'_> {
    let bits: usize = element.trim_start_matches(char::is_alphabetic).parse().unwrap_or(32);
    let ty = match element {
        "f32" => Type::F32,
        "f64" => Type::F64,
        _ => Type::I32,
    };
    Fragment { element, ty, count: elements * bits / 32 / ty.bits() as usize }
}

impl<'n> Name<'n> {
    /// The left factor for `0`, and the right one for `1`.
    fn factor(&self, side: usize) -> Fragment<'n> {
        // Fragments of `half` hold sixteen elements whatever the shape.
        fragment(self.factor, if self.factor == "f16" { 16 * 32 } else { self.sizes[side] * self.sizes[2] })
    }

    fn sum(&self, element: &'n str) -> Fragment<'n> {
        fragment(element, self.sizes[0] * self.sizes[1])
    }
}

fn layout(is_column_major: u64) -> &'static str {
    if is_column_major & 1 == 0 { "row" } else { "col" }
}

fn registers(f: &mut Frame, call: &Invocation, index: usize, fragment: Fragment) -> Args {
    read_all(f, call.object(f, index), fragment.ty, fragment.count)
}

/// The arguments are the destination, the source, the stride and the layout.
fn transfer(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let name = parse(call.name)?;
    let (matrix, is_load) = (name.operation.get(3..4)?, name.operation.starts_with("ld"));
    let fragment = match matrix {
        "a" => name.factor(0),
        "b" => name.factor(1),
        _ => name.sum(name.sum),
    };
    let (count, layout) = (fragment.count, layout(call.constant(f, 3)));
    let modifiers = format!("sync.aligned.{layout}.{}%{{space}}.{}", name.shape, fragment.element);
    let mut operands = Args::from_slice(&[call.value(usize::from(is_load)), call.value(2)]);
    let mut inputs = vec![AsmInput::Address, AsmInput::Any];
    let (template, outputs, effects) = if is_load {
        let template =
            format!("wmma.load.{matrix}.{modifiers} {}, [%{count}], %{};", operand_list(0, count), count + 1);
        (template, vec![fragment.ty; count], Effects::READS)
    } else {
        operands.extend(registers(f, call, 1, fragment));
        inputs.resize(operands.len(), AsmInput::Register);
        (format!("wmma.store.d.{modifiers} [%0], {}, %1;", operand_list(2, count)), Vec::new(), Effects::WRITES)
    };
    let asm = Asm { template, outputs, inputs, effects: effects | Effects::WARP };
    let loaded = f.b.asm(&mut f.unit.module, asm, &operands);
    place::store(f, call.object(f, 0).into(), &loaded);
    None
}

/// The arguments are the result, the two factors, the addend, both layouts, and whether to saturate.
fn multiply(f: &mut Frame, call: &Invocation) -> Option<Value> {
    let name = parse(call.name)?;
    let variant = name.operation.strip_prefix("mma_")?;
    let (result, addend) = if name.factor == "f16" { variant.split_at_checked(3)? } else { (name.sum, name.sum) };
    let fragments = [name.sum(result), name.factor(0), name.factor(1), name.sum(addend)];
    let (layouts, saturates) = (call.constant(f, 4), call.arguments.len() > 5 && call.constant(f, 5) != 0);
    let operation = variant.strip_suffix("_popc_b1").map_or(String::new(), |logic| format!(".{logic}.popc"));
    let types = match name.factor {
        "f16" => format!("{result}.{addend}"),
        "f64" => "rn.f64.f64.f64.f64".to_owned(),
        factor => format!(
            "{result}.{factor}.{factor}.{addend}{}",
            if saturates && result == "s32" { ".satfinite" } else { "" }
        ),
    };
    let (mut operands, mut lists) = (Args::new(), vec![operand_list(0, fragments[0].count)]);
    for (index, &fragment) in fragments.iter().enumerate().skip(1) {
        lists.push(operand_list(fragments[0].count + operands.len(), fragment.count));
        operands.extend(registers(f, call, index, fragment));
    }
    let (left, right, shape, lists) = (layout(layouts >> 1), layout(layouts), name.shape, lists.join(", "));
    let asm = Asm {
        template: format!("wmma.mma{operation}.sync.aligned.{left}.{right}.{shape}.{types} {lists};"),
        outputs: vec![fragments[0].ty; fragments[0].count],
        inputs: vec![AsmInput::Register; operands.len()],
        effects: Effects::WARP,
    };
    let sums = f.b.asm(&mut f.unit.module, asm, &operands);
    place::store(f, call.object(f, 0).into(), &sums);
    None
}
