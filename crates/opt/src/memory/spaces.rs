//! Gives each access the address space that its pointer is known to be in, and marks loads of memory that the
//! kernel never writes. A generic address of global memory is its global address. For the other spaces the
//! pointer's computation gets a twin in that space, and the generic one usually dies.

use crate::Context;
use crate::analysis::origins::{Object, Origin, Origins, Place, split_offset};
use crate::editor::{Editor, Hooks, Mode, sweep};
use base::{HashMap, HashSet, IdVec};
use ir::{
    Asm, AsmId, AsmInput, Axis, Binary, Body, Cast, Flags, Inst, Module, Op, Space, Special, Symbol, Type, Value,
};

/// The forms of each template with `%{space}` for global and shared memory.
pub struct AsmVariants(HashMap<(AsmId, Space), AsmId>);

impl AsmVariants {
    pub fn new(module: &mut Module) -> AsmVariants {
        let mut variants = HashMap::default();
        for id in module.asms.ids() {
            let addresses = module.asms[id].inputs.iter().filter(|&&input| input == AsmInput::Address).count();
            for space in [Space::Global, Space::Shared].into_iter().filter(|_| addresses == 1) {
                let general = &module.asms[id];
                if general.template.contains("%{space}") {
                    let template = general.template.replace("%{space}", &format!(".{space}"));
                    variants.insert((id, space), module.intern_asm(Asm { template, ..general.clone() }));
                }
            }
        }
        AsmVariants(variants)
    }
}

struct Rewriter<'a> {
    origins: Origins<'a>,
    variants: &'a AsmVariants,
    /// The space in which a value needs a twin.
    wanted: IdVec<Value, Option<Space>>,
    twins: HashMap<Value, Value>,
    /// Addresses in constant memory that are better read as generic ones.
    scattered: HashSet<Value>,
}

/// Only for accesses directly to a slot. Without this, each variable of unoptimised code has its address in a register.
pub fn of_whole_slots(_: Context, body: &mut Body) {
    for value in body.all_values().collect::<Vec<_>>() {
        let Some(Op::Address(slot @ Symbol::Slot(_), _)) = body[value].args.first().map(|&first| body[first].op) else {
            continue;
        };
        if let Op::Load(access) | Op::Store(access) = &mut body[value].op {
            access.space = Space::Local;
            body[value].args[0] = body.leaf(Op::Address(slot, Space::Local), Type::PTR);
        }
    }
}

/// The constant cache serves one address of a warp at a time, and is small. A generic load reads the same bytes through
/// the ordinary cache, which suits an index that differs between threads, or runs over a large table.
fn scattered_constants(context: Context, body: &Body, origins: &Origins) -> HashSet<Value> {
    const SMALL: u64 = 16;
    const LARGE: u64 = 16 << 10;
    let size_of_table = |address: Value| match origins.of(address) {
        Origin { object: Some(Object::Symbol(Symbol::Global(id))), space: Space::Constant, .. } => {
            (!body[split_offset(body, address).0].op.is_leaf()).then(|| context.module.globals[id].size)
        }
        _ => None,
    };
    let loads =
        body.all_values().filter(|&value| matches!(body[value].op, Op::Load(access) if access.space == Space::Generic));
    let mut indexed: Vec<(Value, u64)> =
        loads.filter_map(|load| Some((body[load].args[0], size_of_table(body[load].args[0])?))).collect();
    if indexed.is_empty() || context.target.opt_level < 3 || context.target.arch.sm < 70 {
        return HashSet::default();
    }
    let mut varies = body.value_table(false);
    for value in body.reverse_postorder().into_iter().flat_map(|block| body.block_values(block)) {
        let is_lane = |arg: Value| matches!(body[arg].op, Op::Special(Special::ThreadIdx(Axis::X) | Special::LaneId));
        varies[value] = body[value].args.iter().any(|&arg| varies[arg] || is_lane(arg));
    }
    indexed.retain(|&(address, size)| size >= if varies[address] { SMALL + 1 } else { LARGE });
    indexed.into_iter().map(|(address, _)| address).collect()
}

pub fn infer(context: Context, body: &mut Body, variants: &AsmVariants) -> bool {
    let origins = Origins::new(context, body);
    let (wanted, scattered) = (body.value_table(None), scattered_constants(context, body, &origins));
    let mut rewriter = Rewriter { origins, variants, wanted, twins: HashMap::default(), scattered };
    let mut pending = Vec::new();
    for value in body.all_values() {
        if let Some((operands, space, _)) =
            rewriter.specialise(context, body, value).filter(|&(_, space, _)| space != Space::Global)
        {
            pending.extend(body[value].args[operands].iter().map(|&pointer| (pointer, space)));
        }
    }
    while let Some((value, space)) = pending.pop() {
        let pointers = match body[value].op {
            _ if rewriter.origins.of(value).space != space || rewriter.wanted[value].is_some() => continue,
            Op::Binary(Binary::PtrAdd) => &body[value].args[..1],
            Op::Select => &body[value].args[1..],
            Op::Phi => &body[value].args[..],
            _ => continue,
        };
        rewriter.wanted[value] = Some(space);
        pending.extend(pointers.iter().map(|&pointer| (pointer, space)));
    }
    for block in body.blocks.ids() {
        for phi in body[block].phis.clone() {
            if let Some(space) = rewriter.wanted[phi] {
                let twin = body.append(block, Inst { ty: space.address_type(), ..body[phi].clone() });
                rewriter.twins.insert(phi, twin);
            }
        }
    }
    sweep(context, body, Mode::Literal, &mut rewriter);
    true
}

impl Rewriter<'_> {
    /// The operands that move to a space, that space, and the operation on them.
    fn specialise(&self, context: Context, body: &Body, value: Value) -> Option<(std::ops::Range<usize>, Space, Op)> {
        let inst = &body[value];
        let index = match inst.op {
            Op::Asm(asm, _) => context.module.asms[asm].inputs.iter().position(|&input| input == AsmInput::Address)?,
            _ => 0,
        };
        let origin = self.origins.of(*inst.args.get(index)?);
        let space = Some(origin.space).filter(|&space| space != Space::Generic)?;
        let op = match inst.op {
            Op::Load(access) if !access.volatile && self.scattered.contains(&inst.args[0]) => {
                return Some((0..0, Space::Global, Op::Load(ir::Access { invariant: true, ..access })));
            }
            Op::Load(access) if access.space == Space::Generic => {
                let invariant = Place::read_by(body, value)
                    .is_some_and(|place| self.origins.is_invariant(&self.origins.footprint(body, place)));
                Op::Load(ir::Access { space, invariant: invariant || access.invariant, ..access })
            }
            Op::Store(access) if access.space == Space::Generic && !matches!(space, Space::Constant | Space::Param) => {
                Op::Store(ir::Access { space, ..access })
            }
            Op::Atomic(atomic, Space::Generic) if matches!(space, Space::Global | Space::Shared) => {
                Op::Atomic(atomic, space)
            }
            Op::Asm(asm, effects) => Op::Asm(*self.variants.0.get(&(asm, space))?, effects),
            Op::ToSpace(target) if target == space && space != Space::Global => Op::Replaced,
            Op::Compare(op) if space != Space::Global && body[inst.args[0]].ty == Type::PTR => {
                let other = self.origins.of(inst.args[1]);
                let is_exact = other.space == space && !other.may_be_null && !origin.may_be_null;
                // An address just before the start of a space is negative.
                return is_exact.then_some((0..2, space, Op::Compare(op.with_sign(true))));
            }
            _ => return None,
        };
        Some((index..index + 1, space, op))
    }

    fn twin(&self, editor: &mut Editor, pointer: Value, space: Space) -> Value {
        let ty = space.address_type();
        match editor.body[pointer].op {
            Op::Address(symbol, _) => editor.body.leaf(Op::Address(symbol, space), ty),
            op @ (Op::Const(0) | Op::Undef) => editor.body.leaf(op, ty),
            _ => self
                .twins
                .get(&pointer)
                .copied()
                .unwrap_or_else(|| editor.emit(Op::ToSpace(space), ty, Flags::NONE, &[pointer])),
        }
    }

    fn fill_phis(&self, editor: &mut Editor) {
        for succ in editor.body[editor.block].succs.clone() {
            let index = editor.body.pred_index(succ, editor.block);
            for phi in editor.body[succ].phis.clone() {
                if let Some(&Some(space)) = self.wanted.get(phi) {
                    editor.body[self.twins[&phi]].args[index] = self.twin(editor, editor.body.arg(phi, index), space);
                }
            }
        }
    }
}

impl Hooks for Rewriter<'_> {
    fn visit(&mut self, editor: &mut Editor, value: Value) {
        let inst = editor.body[value].clone();
        if inst.op.is_terminator() {
            self.fill_phis(editor);
        } else if let Some(space) = self.wanted[value] {
            let twin = if inst.op == Op::Select {
                let [a, b] = [1, 2].map(|index| self.twin(editor, inst.args[index], space));
                editor.select(inst.args[0], a, b)
            } else {
                let (base, offset) = (
                    self.twin(editor, inst.args[0], space),
                    editor.cast(Cast::Trunc, inst.args[1], space.address_type()),
                );
                editor.binary(Binary::PtrAdd, base, offset)
            };
            self.twins.insert(value, twin);
        } else if let Some((operands, space, op)) = self.specialise(editor.context, editor.body, value) {
            for index in operands.filter(|_| space != Space::Global) {
                editor.body[value].args[index] = self.twin(editor, inst.args[index], space);
            }
            editor.body[value].op = op;
        } else if let Op::IsSpace(asked @ (Space::Shared | Space::Local | Space::Constant)) = inst.op {
            let origin = self.origins.of(inst.args[0]);
            if !matches!(origin.space, Space::Generic | Space::Param) && (origin.space != asked || !origin.may_be_null)
            {
                let answer = editor.int(Type::I1, (origin.space == asked).into());
                editor.body.replace(value, answer);
            }
        }
    }
}
