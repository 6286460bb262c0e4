//! Gives calls that stay calls a copy of their callee that knows what all of them pass: a constant, or a pointer into
//! one address space. The callee's accesses through that pointer then need not be generic.

use crate::Context;
use crate::analysis::origins::Origins;
use ir::{Block, Body, Function, Inst, Op, Passing, Space, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Argument {
    Unknown,
    Constant(u64),
    PointsInto(Space),
}

/// What is known of each parameter at one call of a finished body.
pub fn arguments(context: Context, origins: &Origins, body: &Body, call: Value) -> Vec<Argument> {
    let Op::Call(callee, _) = body[call].op else { return Vec::new() };
    let mut pieces = body[call].args.iter().copied();
    let known = |param: &ir::Param| {
        let arg = pieces.by_ref().take(param.passing.pieces().count()).last();
        let Some(arg) = arg.filter(|_| matches!(param.passing, Passing::Scalar { .. })) else {
            return Argument::Unknown;
        };
        let origin = origins.of(arg);
        match (body.as_const(arg), origin.space) {
            (Some(bits), _) => Argument::Constant(bits),
            // The promise of `__restrict__` is worth more than the space, and would not survive the conversion.
            _ if body[arg].ty != Type::PTR || param.restrict => Argument::Unknown,
            (_, Space::Global) => Argument::PointsInto(Space::Global),
            (_, Space::Shared | Space::Local | Space::Constant) if !origin.may_be_null => {
                Argument::PointsInto(origin.space)
            }
            _ => Argument::Unknown,
        }
    };
    context.module.functions[callee].signature.params.iter().map(known).collect()
}

/// Forgets the spaces of parameters that the callee makes no access through, such as 64-bit sizes.
pub fn keep_useful(context: Context, body: &Body, arguments: &mut [Argument]) {
    let origins = Origins::new(context, body);
    let accesses =
        body.all_values().filter(|&value| matches!(body[value].op, Op::Load(_) | Op::Store(_) | Op::Atomic(..)));
    let accessed = accesses.fold(0, |bits, access| bits | origins.of(body[access].args[0]).params());
    for (index, argument) in (0..).zip(arguments) {
        if matches!(argument, Argument::PointsInto(_)) && accessed.unbounded_shr(index) & 1 == 0 {
            *argument = Argument::Unknown;
        }
    }
}

pub fn bind(function: &Function, body: &mut Body, arguments: &[Argument]) {
    for ((index, ty), &argument) in (0..).zip(function.signature.argument_types()).zip(arguments) {
        let Some(param) = body.find_leaf(Op::Param(index), ty) else { continue };
        match argument {
            Argument::Unknown => {}
            Argument::Constant(bits) => {
                let constant = body.constant(ty, bits);
                body.replace(param, constant);
            }
            Argument::PointsInto(space) => {
                let own = body.values.push(Inst::new(Op::ToSpace(space), space.address_type(), &[]));
                let generic = body.values.push(Inst::new(Op::ToGeneric(space), Type::PTR, &[own]));
                body.replace(param, generic);
                let fresh = body.leaf(Op::Param(index), ty);
                body[own].args.push(fresh);
                body[Block::ENTRY].insts.splice(0..0, [own, generic]);
            }
        }
    }
    body.sweep();
}
