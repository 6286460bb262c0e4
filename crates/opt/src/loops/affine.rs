//! Values that move steadily in a loop.

use super::Shape;
use crate::editor::Editor;
use ir::{Binary, Body, Cast, Flags, Op, Type, Value};

const DEEPEST: u32 = 12;

/// A value that changes by the same amount in each iteration, as a tree over values that the loop leaves alone.
pub enum Affine {
    Steady(Operand),
    Counter {
        start: Operand,
        step: Operand,
    },
    Sum(Binary, Box<Affine>, Box<Affine>),
    Product(Box<Affine>, Operand),
    Scaled(Box<Affine>, i64),
    /// The signed or unsigned extension of the low 32 bits. It only moves steadily while those do not wrap.
    Wrapping(Box<Affine>, bool),
}

/// A value, and whether it is signed.
pub type Operand = (Value, bool);

/// A constant, perhaps times a value.
pub type Step = (i64, Option<Value>);

/// The first value and the step of an [`Affine::Wrapping`], and whether it is signed.
pub type Unproven = ([Value; 2], bool);

impl Affine {
    /// For a 64-bit value, or one that is read as signed.
    pub fn of(editor: &Editor, shape: Shape, value: Value, may_wrap: bool) -> Option<Affine> {
        affine(editor, shape, (value, true), if may_wrap { Wrap::IfMarked } else { Wrap::Never }, DEEPEST)
    }

    pub fn step(&self, body: &Body) -> Option<Step> {
        let of_operand = |(value, signed): Operand| match body.as_const(value) {
            Some(bits) => (if signed { body[value].ty.signed(bits) } else { bits as i64 }, None),
            None => (1, Some(value)),
        };
        let product = |(a, x): Step, (b, y): Step| match a.wrapping_mul(b) {
            0 => Some((0, None)),
            constant => (x.is_none() || y.is_none()).then_some((constant, x.or(y))),
        };
        match self {
            Affine::Steady(_) => Some((0, None)),
            Affine::Counter { step, .. } => Some(of_operand(*step)),
            Affine::Sum(op, a, b) => {
                let ((a, x), (b, y)) = (a.step(body)?, b.step(body)?);
                let sum = if *op == Binary::Sub { a.wrapping_sub(b) } else { a.wrapping_add(b) };
                (x == y || a == 0 || b == 0).then_some((sum, x.or(y).filter(|_| sum != 0)))
            }
            Affine::Product(inner, factor) => product(inner.step(body)?, of_operand(*factor)),
            Affine::Scaled(inner, factor) => product(inner.step(body)?, (*factor, None)),
            Affine::Wrapping(inner, _) => inner.step(body).map(|(constant, value)| ((constant as i32).into(), value)),
        }
    }

    fn moves(&self) -> bool {
        match self {
            Affine::Steady(_) => false,
            Affine::Counter { .. } => true,
            Affine::Sum(_, a, b) => a.moves() || b.moves(),
            Affine::Product(inner, _) | Affine::Scaled(inner, _) | Affine::Wrapping(inner, _) => inner.moves(),
        }
    }

    pub fn has_variable_step(&self) -> bool {
        match self {
            Affine::Steady(_) | Affine::Counter { .. } => false,
            Affine::Sum(_, a, b) => a.has_variable_step() || b.has_variable_step(),
            Affine::Product(inner, _) => inner.moves(),
            Affine::Scaled(inner, _) | Affine::Wrapping(inner, _) => inner.has_variable_step(),
        }
    }

    pub fn has_constant_counters(&self, body: &Body) -> bool {
        match self {
            Affine::Steady(_) => true,
            Affine::Counter { step, .. } => body.as_const(step.0).is_some(),
            Affine::Sum(_, a, b) => a.has_constant_counters(body) && b.has_constant_counters(body),
            Affine::Product(inner, _) | Affine::Scaled(inner, _) | Affine::Wrapping(inner, _) => {
                inner.has_constant_counters(body)
            }
        }
    }

    /// The first value and the step, in 64 bits.
    pub fn emit(&self, editor: &mut Editor, unproven: &mut Vec<Unproven>) -> [Value; 2] {
        let widen = |editor: &mut Editor, (value, signed): Operand| {
            editor.resize(editor.body.resolve(value), Type::I64, signed)
        };
        match self {
            Affine::Steady(value) => [widen(editor, *value), editor.int(Type::I64, 0)],
            Affine::Counter { start, step } => [widen(editor, *start), widen(editor, *step)],
            Affine::Sum(op, a, b) => {
                let (a, b) = (a.emit(editor, unproven), b.emit(editor, unproven));
                let of_steps = if *op == Binary::PtrAdd { Binary::Add } else { *op };
                [editor.binary(*op, a[0], b[0]), editor.binary(of_steps, a[1], b[1])]
            }
            Affine::Wrapping(inner, signed) => {
                let [first, step] = inner.emit(editor, unproven).map(|part| editor.cast(Cast::Trunc, part, Type::I32));
                let parts = [widen(editor, (first, *signed)), widen(editor, (step, true))];
                unproven.push((parts, *signed));
                parts
            }
            Affine::Product(inner, factor) => {
                let factor = widen(editor, *factor);
                inner.emit(editor, unproven).map(|part| editor.binary(Binary::Mul, part, factor))
            }
            Affine::Scaled(inner, factor) => {
                inner.emit(editor, unproven).map(|part| editor.binary_with(Binary::Mul, part, *factor))
            }
        }
    }
}

/// What may become of a narrow value, whose steps are added up in 64 bits.
#[derive(Clone, Copy, PartialEq)]
enum Wrap {
    /// It must be known not to wrap.
    Never,
    /// Else its extension is marked, for a test at run time.
    IfMarked,
    /// Only its low 32 bits matter.
    Freely,
}

fn affine(editor: &Editor, shape: Shape, (value, signed): Operand, wrap: Wrap, depth: u32) -> Option<Affine> {
    let body = &*editor.body;
    if !shape.defines(value) {
        return Some(Affine::Steady((value, signed)));
    }
    let (signed, depth) = (signed || editor.is_non_negative(value), depth.checked_sub(1)?);
    let inner = |operand| affine(editor, shape, operand, wrap, depth).map(Box::new);
    let is_whole = editor.ty(value) == Type::I64 || wrap == Wrap::Freely;
    if let Some((narrow, is_signed)) = editor.as_extension(value) {
        let of_narrow = |wrap| affine(editor, shape, (narrow, is_signed), wrap, depth);
        let marked = || {
            let is_allowed = wrap == Wrap::IfMarked && editor.ty(narrow) == Type::I32;
            Some(Affine::Wrapping(Box::new(is_allowed.then(|| of_narrow(Wrap::Freely))??), is_signed))
        };
        return of_narrow(Wrap::Never).filter(|_| signed || !is_signed || is_whole).or_else(marked);
    }
    if body[shape.header].phis.contains(&value) {
        let (start, next) = shape.incoming(body, value);
        let sum = editor.as_binary(Binary::Add, next).or_else(|| editor.as_binary(Binary::PtrAdd, next));
        let (a, b) = sum.filter(|_| is_whole || signed && body[next].flags.intersects(Flags::NSW))?;
        let step = if a == value { b } else { Some(a).filter(|_| b == value)? };
        return (!shape.defines(step)).then_some(Affine::Counter { start: (start, signed), step: (step, signed) });
    }
    let (Op::Binary(op), &[a, b]) = (body[value].op, &body[value].args[..]) else { return None };
    match (op, editor.as_scaled(value)) {
        _ if !is_whole && !editor.is_exact(value, signed) => None,
        (_, Some((_, factor))) if signed || factor > 0 => Some(Affine::Scaled(inner((a, signed))?, factor)),
        (Binary::Add | Binary::Sub | Binary::PtrAdd, _) => {
            Some(Affine::Sum(op, inner((a, signed))?, inner((b, signed))?))
        }
        (Binary::Mul, _) => match (*inner((a, signed))?, *inner((b, signed))?) {
            (varying, Affine::Steady(factor)) | (Affine::Steady(factor), varying) => {
                Some(Affine::Product(Box::new(varying), factor))
            }
            _ => None,
        },
        _ => None,
    }
}
