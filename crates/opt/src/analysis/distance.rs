//! Tells places in one object apart by the bounds of their indices, as `e[0]` from `e[i]` with `i` above zero.

use super::facts::{Bounds, Facts, exact_bounds};
use super::origins::Place;
use crate::Context;
use ir::{Binary, Body, Cast, Flags, Op, Type, Value};

const DEEPEST: u32 = 8;

/// A sum of signed values, each times a constant.
#[derive(Default)]
struct Terms(Vec<(Value, i128)>);

impl Terms {
    fn add(&mut self, body: &Body, value: Value, scale: i128, depth: u32) {
        let inst = &body[value];
        let is_exact = depth < DEEPEST && (inst.ty == Type::I64 || inst.flags.intersects(Flags::NSW));
        let factor = inst.args.get(1).and_then(|&factor| body.as_signed(factor)).map(i128::from);
        let is_small = |factor: i128| (factor * scale).abs() < 1 << 32;
        match (inst.op, factor) {
            (Op::Binary(Binary::Add | Binary::PtrAdd), _) if is_exact => {
                inst.args.iter().for_each(|&arg| self.add(body, arg, scale, depth + 1));
            }
            (Op::Binary(Binary::Mul), Some(factor)) if is_exact && is_small(factor) => {
                self.add(body, inst.args[0], scale * factor, depth + 1);
            }
            (Op::Binary(Binary::Shl), Some(amount @ 0..31)) if is_exact && is_small(1 << amount) => {
                self.add(body, inst.args[0], scale << amount, depth + 1);
            }
            (Op::Cast(Cast::SExt), _) if is_exact => self.add(body, inst.args[0], scale, depth + 1),
            _ => match self.0.iter_mut().find(|(known, _)| *known == value) {
                Some((_, total)) => *total += scale,
                None => self.0.push((value, scale)),
            },
        }
    }
}

/// A value that both addresses are computed from must be the same in both, so one of them must be fixed in any loop
/// whose iterations are compared.
pub fn are_apart(context: Context, body: &Body, a: Place, b: Place) -> bool {
    let (Some(first), Some(second), true) = (a.size, b.size, a.space == b.space) else { return false };
    let mut terms = Terms::default();
    terms.add(body, b.base, 1, 0);
    terms.add(body, a.base, -1, 0);
    let constant = i128::from(b.offset) - i128::from(a.offset);
    let add = |sum: Bounds, &(value, scale): &(Value, i128)| {
        let own = Facts::of_value(context, body, value).bounds(body[value].ty, true);
        exact_bounds(Binary::Add, sum, exact_bounds(Binary::Mul, own, (scale, scale))?)
    };
    let distance = terms.0.iter().filter(|&&(_, scale)| scale != 0).try_fold((constant, constant), add);
    // Beyond this, the distance could wrap around the address space.
    let reach = 1 << (body[a.base].ty.bits() - 1);
    distance.is_some_and(|(least, most)| {
        least >= first.into() && most < reach || most <= -i128::from(second) && least > -reach
    })
}
