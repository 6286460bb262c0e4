//! Where each pointer comes from, and so which accesses may touch the same bytes. Types play no part: CUDA code
//! puns them freely.

use crate::Context;
use base::{HashSet, IdVec};
use ir::{Access, Binary, Body, Effects, Op, Space, Storage, Symbol, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Symbol(Symbol),
    /// What a pointer parameter points into.
    Param(u32),
    DynamicShared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub object: Option<Object>,
    /// `Generic` if unknown.
    pub space: Space,
    /// It may also be null or uninitialised.
    pub may_be_null: bool,
}

impl Origin {
    const UNKNOWN: Origin = Origin { object: None, space: Space::Generic, may_be_null: true };

    fn in_space(space: Space) -> Origin {
        Origin { space, ..Origin::UNKNOWN }
    }

    fn union(self, other: Origin) -> Origin {
        Origin {
            object: self.object.filter(|_| self.object == other.object),
            space: if self.space == other.space { self.space } else { Space::Generic },
            may_be_null: self.may_be_null || other.may_be_null,
        }
    }
}

/// The bytes that an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub base: Value,
    pub offset: i64,
    /// `None` reaches to the end of the object.
    pub size: Option<u64>,
    pub space: Space,
}

/// Splits the constant part from an address.
pub fn split_offset(body: &Body, address: Value) -> (Value, i64) {
    let (mut base, mut offset) = (body.resolve(address), 0i64);
    while body[base].op == Op::Binary(Binary::PtrAdd) {
        let Some(more) = body.as_signed(body.arg(base, 1)) else { break };
        (base, offset) = (body.arg(base, 0), offset.wrapping_add(more));
    }
    (base, offset)
}

/// The pointer that is left when all offsets are taken off.
pub fn strip_offsets(body: &Body, mut address: Value) -> Value {
    const DEPTH: usize = 16;
    for _ in 0..DEPTH {
        if body[address].op == Op::Binary(Binary::PtrAdd) {
            address = body.arg(address, 0);
        }
    }
    address
}

impl Place {
    fn new(body: &Body, address: Value, size: Option<u64>, access: Access) -> Place {
        let (base, offset) = split_offset(body, address);
        Place { base, offset, size, space: access.space }
    }

    /// What the instruction reads, if that is one place and no volatile access.
    pub fn read_by(body: &Body, value: Value) -> Option<Place> {
        let inst = &body[value];
        let (index, size, access) = match inst.op {
            Op::Load(access) => (0, Some(inst.ty.size()), access),
            Op::LoadVector(access, ty, lanes) => (0, Some(ty.size() * u64::from(lanes)), access),
            Op::Copy { from, .. } => (1, body.as_const(body.arg(value, 2)), from),
            _ => return None,
        };
        (!access.volatile).then(|| Place::new(body, inst.args[index], size, access))
    }

    /// What the instruction writes, if that is one place and no volatile access.
    pub fn written_by(body: &Body, value: Value) -> Option<Place> {
        let inst = &body[value];
        let (size, access) = match inst.op {
            Op::Store(access) => (Some(body[inst.args[1]].ty.size() * (inst.args.len() as u64 - 1)), access),
            Op::Copy { to, .. } | Op::Fill(to) => (body.as_const(body.arg(value, 2)), to),
            Op::Forget => (None, Access::aligned(Default::default())),
            _ => return None,
        };
        (!access.volatile).then(|| Place::new(body, inst.args[0], size, access))
    }

    fn end(self) -> i128 {
        self.size.map_or(i128::MAX, |size| i128::from(self.offset) + i128::from(size))
    }
}

/// Whether the instruction may change what a later load sees. A volatile load may be how a thread waits for
/// another's stores.
pub fn is_write(op: Op) -> bool {
    let effects = op.effects();
    effects.intersects(Effects::WRITES) || effects.intersects(Effects::READS) && effects.intersects(Effects::VOLATILE)
}

pub struct Origins<'a> {
    context: Context<'a>,
    /// `None` for a value that is only ever null or uninitialised.
    origins: IdVec<Value, Option<Origin>>,
    /// Objects that pointers of unknown origin may point into.
    escaped: HashSet<Object>,
    written: HashSet<Object>,
}

impl<'a> Origins<'a> {
    pub fn new(context: Context<'a>, body: &Body) -> Origins<'a> {
        let (escaped, written) = Default::default();
        let mut this = Origins { context, origins: body.value_table(None), escaped, written };
        for (value, _) in body.values.iter().filter(|(_, inst)| inst.op.is_leaf()) {
            this.origins[value] = this.derive(body, value);
        }
        let values: Vec<Value> =
            body.reverse_postorder().into_iter().flat_map(|block| body.block_values(block)).collect();
        let is_pointer = |value: Value| matches!(body[value].ty, Type::I32 | Type::I64);
        let phis: Vec<Value> =
            values.iter().copied().filter(|&value| is_pointer(value) && body[value].op == Op::Phi).collect();
        let update = |this: &mut Origins, value: Value| {
            let origin = union(this.origins[value], this.derive(body, value));
            std::mem::replace(&mut this.origins[value], origin) != origin
        };
        loop {
            values.iter().filter(|&&value| is_pointer(value)).for_each(|&value| _ = update(&mut this, value));
            if phis.iter().filter(|&&phi| update(&mut this, phi)).count() == 0 {
                break;
            }
        }
        values.into_iter().for_each(|value| this.note_uses(body, value));
        this
    }

    fn derive(&self, body: &Body, value: Value) -> Option<Origin> {
        let inst = &body[value];
        let (is_kernel, first) = (self.context.function.kernel.is_some(), || self.origins[inst.args[0]]);
        let known = |object, space| Some(Origin { object: Some(object), space, may_be_null: false });
        match inst.op {
            Op::Const(0) | Op::Undef => None,
            Op::Address(Symbol::Global(id), _) if self.context.module.globals[id].storage == Storage::DynamicShared => {
                known(Object::DynamicShared, Space::Shared)
            }
            Op::Address(symbol, _) => known(Object::Symbol(symbol), self.context.module.space_of(symbol)),
            // The host can only hand a kernel addresses in global memory.
            Op::Param(index) if inst.ty == Type::PTR => {
                let space = if is_kernel { Space::Global } else { Space::Generic };
                Some(Origin { object: Some(Object::Param(index)), space, may_be_null: true })
            }
            Op::Load(_) if is_kernel && inst.ty == Type::PTR && first()?.space == Space::Param => {
                Some(Origin::in_space(Space::Global))
            }
            Op::ToGeneric(space) => Some(Origin::in_space(space)),
            // An offset from null is an address that was computed as an integer.
            Op::Binary(Binary::PtrAdd) if body[inst.args[0]].op != Op::Const(0) => first(),
            Op::Binary(Binary::Add | Binary::And | Binary::Or) if is_small_adjustment(body, value) => {
                Some(Origin::in_space(first().map_or(Space::Generic, |origin| origin.space)))
            }
            Op::Phi | Op::Select => {
                let args = &inst.args[usize::from(inst.op == Op::Select)..];
                let may_be_null = args.iter().any(|&arg| self.origins[arg].is_none() && body[arg].op.is_leaf());
                let merged = args.iter().fold(None, |merged, &arg| union(merged, self.origins[arg]))?;
                Some(Origin { may_be_null: merged.may_be_null || may_be_null, ..merged })
            }
            _ => Some(Origin::UNKNOWN),
        }
    }

    fn note_uses(&mut self, body: &Body, value: Value) {
        let inst = &body[value];
        for (index, &arg) in inst.args.iter().enumerate() {
            let Some(Origin { object: Some(object), .. }) = self.origins[arg] else { continue };
            match (inst.op, index) {
                (Op::Load(_) | Op::LoadVector(..) | Op::Compare(_) | Op::IsSpace(_) | Op::Forget, _)
                | (Op::Copy { .. }, 1) => {}
                (Op::Store(_) | Op::Copy { .. } | Op::Fill(_) | Op::Atomic(..), 0) => _ = self.written.insert(object),
                (Op::Binary(Binary::PtrAdd), 0) | (Op::Phi | Op::Select, _)
                    if self.of(value).object == Some(object) => {}
                (Op::Asm(asm, _), _) if self.only_reads_through(object, asm) => {}
                _ => _ = self.escaped.insert(object),
            }
        }
    }

    /// Assembly that is given a pointer to const, and can neither store nor hand the pointer on.
    fn only_reads_through(&self, object: Object, asm: ir::AsmId) -> bool {
        let Object::Param(index) = object else { return false };
        let module = self.context.module;
        self.context.function.signature.params.get(index as usize).is_some_and(|param| param.points_to_const)
            && !module.asms[asm].outputs.contains(&Type::PTR)
            && !module.asm_summaries[asm].may_store
    }

    pub fn of(&self, value: Value) -> Origin {
        self.origins.get(value).copied().flatten().unwrap_or(Origin::UNKNOWN)
    }

    /// Also looks through offsets that are newer than the analysis.
    pub fn footprint(&self, body: &Body, place: Place) -> Footprint {
        let Origin { object, space, .. } = self.of(strip_offsets(body, place.base));
        let is_restrict = object.is_some_and(|object| self.is_restrict(object));
        let is_private = object.is_some_and(|object| (object.is_slot() || is_restrict) && !self.has_escaped(object));
        let space = if place.space == Space::Generic { space } else { place.space };
        Footprint { place, object, space, is_restrict, is_private }
    }

    pub fn has_escaped(&self, object: Object) -> bool {
        self.escaped.contains(&object)
    }

    fn is_restrict(&self, object: Object) -> bool {
        let params = &self.context.function.signature.params;
        matches!(object, Object::Param(index) if params.get(index as usize).is_some_and(|param| param.restrict))
    }

    /// Whether no thread changes the memory while the kernel runs.
    pub fn is_invariant(&self, footprint: &Footprint) -> bool {
        match footprint.object {
            _ if matches!(footprint.space, Space::Constant | Space::Param) => true,
            Some(Object::Symbol(Symbol::Global(id))) => self.context.module.globals[id].immutable,
            Some(object @ Object::Param(_)) => {
                self.context.function.kernel.is_some() && footprint.is_private && !self.written.contains(&object)
            }
            _ => false,
        }
    }

    fn touch(&self, body: &Body, inst: Value, known: Option<Place>) -> Touch {
        match known {
            Some(known) if !body[inst].op.effects().intersects(Effects::VOLATILE) => {
                Touch::Only(self.footprint(body, known))
            }
            _ => {
                let operand = |index| self.of(strip_offsets(body, body.resolve(*body[inst].args.get(index)?))).object;
                Touch::Exposed([operand(0), operand(1)])
            }
        }
    }

    pub fn write_of(&self, body: &Body, inst: Value) -> Option<Touch> {
        is_write(body[inst].op).then(|| self.touch(body, inst, Place::written_by(body, inst)))
    }

    pub fn read_of(&self, body: &Body, inst: Value) -> Option<Touch> {
        let reads = body[inst].op.effects().intersects(Effects::READS | Effects::VOLATILE);
        reads.then(|| self.touch(body, inst, Place::read_by(body, inst)))
    }

    pub fn may_write(&self, body: &Body, inst: Value, footprint: &Footprint) -> bool {
        self.write_of(body, inst).is_some_and(|touch| touch.may_reach(footprint))
    }

    pub fn may_read(&self, body: &Body, inst: Value, footprint: &Footprint) -> bool {
        self.read_of(body, inst).is_some_and(|touch| touch.may_reach(footprint))
    }
}

/// A place, with what is known of its object.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub place: Place,
    object: Option<Object>,
    space: Space,
    is_restrict: bool,
    /// Only pointers that are known to come from the object can reach it.
    is_private: bool,
}

/// The memory that an instruction reads, or writes.
#[derive(Clone, Copy)]
pub enum Touch {
    Only(Footprint),
    /// All but private slots, and the objects of its own addresses. That goes for calls and barriers, and for
    /// volatile and atomic accesses, which order other threads' accesses.
    Exposed([Option<Object>; 2]),
}

impl Object {
    pub fn is_slot(self) -> bool {
        matches!(self, Object::Symbol(Symbol::Slot(_)))
    }
}

impl Touch {
    pub fn may_reach(&self, other: &Footprint) -> bool {
        match self {
            Touch::Only(own) => own.may_overlap(other),
            Touch::Exposed(own) => {
                !(other.is_private && other.object.is_some_and(Object::is_slot)) || own.contains(&other.object)
            }
        }
    }
}

impl Footprint {
    fn may_overlap(&self, other: &Footprint) -> bool {
        let (a, b) = (self.place, other.place);
        if a.base == b.base && a.space == b.space {
            return i128::from(a.offset) < b.end() && i128::from(b.offset) < a.end();
        }
        if self.space != other.space && self.space != Space::Generic && other.space != Space::Generic {
            return false;
        }
        match (self.object, other.object) {
            (None, _) | (_, None) => !self.is_private && !other.is_private,
            (Some(a), Some(b)) if a == b => true,
            (Some(Object::Param(_)), Some(second)) | (Some(second), Some(Object::Param(_))) => {
                !(self.is_restrict || other.is_restrict || second.is_slot())
            }
            _ => false,
        }
    }
}

fn union(a: Option<Origin>, b: Option<Origin>) -> Option<Origin> {
    a.zip(b).map(|(a, b)| a.union(b)).or(a).or(b)
}

/// Integer arithmetic that keeps an address in its space, as in rounding it up.
fn is_small_adjustment(body: &Body, value: Value) -> bool {
    const LIMIT: i64 = 1 << 16;
    let range = match body[value].op {
        Op::Binary(Binary::And) => -LIMIT..0,
        Op::Binary(Binary::Or) => 0..LIMIT,
        _ => -LIMIT..LIMIT,
    };
    body.as_signed(body[value].args[1]).is_some_and(|constant| range.contains(&constant))
}
