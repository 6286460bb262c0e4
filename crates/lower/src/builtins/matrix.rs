//! The builtins behind `nvcuda::wmma`, such as `__hmma_m16n16k16_ld_a`. Each is one `wmma` instruction.

use super::{Invocation, operand_list, read_all};
use crate::frame::Frame;
use crate::place;
use cxx::builtins::{Element, Logic, Matrix, MatrixAction, Operand};
use ir::{Args, Asm, AsmInput, Effects, Type, Value};

/// The registers that hold one lane's part of a matrix.
#[derive(Clone, Copy)]
struct Fragment {
    element: Element,
    ty: Type,
    count: usize,
}

pub fn lower(f: &mut Frame, call: &Invocation, matrix: Matrix) -> Option<Value> {
    match matrix.action {
        MatrixAction::Load(operand) => transfer(f, call, matrix, operand, true),
        MatrixAction::Store => transfer(f, call, matrix, Operand::Sum, false),
        MatrixAction::Multiply { addend, logic } => multiply(f, call, matrix, addend, logic),
    }
    None
}

fn fragment(matrix: Matrix, operand: Operand) -> Fragment {
    let [m, n, k] = matrix.shape.map(usize::from);
    let (element, elements) = match operand {
        Operand::Sum => (matrix.sum, m * n),
        // Fragments of `half` hold sixteen elements whatever the shape.
        _ if matrix.factor == Element::F16 => (matrix.factor, 16 * 32),
        Operand::Left => (matrix.factor, m * k),
        Operand::Right => (matrix.factor, n * k),
    };
    let ty = match element {
        Element::F32 => Type::F32,
        Element::F64 => Type::F64,
        _ => Type::I32,
    };
    Fragment { element, ty, count: elements * element.bits() / 32 / ty.bits() as usize }
}

fn shape(Matrix { shape: [m, n, k], .. }: Matrix) -> String {
    format!("m{m}n{n}k{k}")
}

fn layout(is_column_major: u64) -> &'static str {
    if is_column_major & 1 == 0 { "row" } else { "col" }
}

fn registers(f: &mut Frame, call: &Invocation, index: usize, fragment: Fragment) -> Args {
    read_all(f, call.object(f, index), fragment.ty, fragment.count)
}

fn transfer(f: &mut Frame, call: &Invocation, matrix: Matrix, operand: Operand, is_load: bool) {
    let fragment = fragment(matrix, operand);
    let (count, layout) = (fragment.count, layout(call.constant(f, 3)));
    let modifiers = format!("sync.aligned.{layout}.{}%{{space}}.{}", shape(matrix), fragment.element);
    let mut operands = Args::from_slice(&[call.value(usize::from(is_load)), call.value(2)]);
    let mut inputs = vec![AsmInput::Address, AsmInput::Any];
    let (template, outputs, effects) = if is_load {
        let template =
            format!("wmma.load.{operand}.{modifiers} {}, [%{count}], %{};", operand_list(0, count), count + 1);
        (template, vec![fragment.ty; count], Effects::READS)
    } else {
        operands.extend(registers(f, call, 1, fragment));
        inputs.resize(operands.len(), AsmInput::Register);
        (format!("wmma.store.d.{modifiers} [%0], {}, %1;", operand_list(2, count)), Vec::new(), Effects::WRITES)
    };
    let asm = Asm { template, outputs, inputs, effects: effects | Effects::WARP };
    let loaded = f.b.asm(&mut f.unit.module, asm, &operands);
    place::store(f, call.object(f, 0).into(), &loaded);
}

fn multiply(f: &mut Frame, call: &Invocation, matrix: Matrix, addend: Element, logic: Option<Logic>) {
    let [result, left, right] = [Operand::Sum, Operand::Left, Operand::Right].map(|operand| fragment(matrix, operand));
    let fragments = [result, left, right, fragment(Matrix { sum: addend, ..matrix }, Operand::Sum)];
    let (layouts, saturates) = (call.constant(f, 4), call.arguments.len() > 5 && call.constant(f, 5) != 0);
    let (operation, result) = (logic.map_or(String::new(), |logic| format!(".{logic}.popc")), matrix.sum);
    let types = match matrix.factor {
        Element::F16 => format!("{result}.{addend}"),
        Element::F64 => "rn.f64.f64.f64.f64".to_owned(),
        factor => {
            let saturation = if saturates && result == Element::S32 { ".satfinite" } else { "" };
            format!("{result}.{factor}.{factor}.{addend}{saturation}")
        }
    };
    let (mut operands, mut lists) = (Args::new(), vec![operand_list(0, fragments[0].count)]);
    for (index, &fragment) in fragments.iter().enumerate().skip(1) {
        lists.push(operand_list(fragments[0].count + operands.len(), fragment.count));
        operands.extend(registers(f, call, index, fragment));
    }
    let (left, right, shape, lists) = (layout(layouts >> 1), layout(layouts), shape(matrix), lists.join(", "));
    let asm = Asm {
        template: format!("wmma.mma{operation}.sync.aligned.{left}.{right}.{shape}.{types} {lists};"),
        outputs: vec![fragments[0].ty; fragments[0].count],
        inputs: vec![AsmInput::Register; operands.len()],
        effects: Effects::WARP,
    };
    let sums = f.b.asm(&mut f.unit.module, asm, &operands);
    place::store(f, call.object(f, 0).into(), &sums);
}
