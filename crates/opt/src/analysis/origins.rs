//! Where each pointer comes from, and so which accesses may touch the same bytes. Types play no part: CUDA code
//! puns them freely.

use crate::Context;
use base::{HashSet, IdVec};
use ir::{Access, Binary, Body, Effects, Function, Op, Order, Passing, Space, Storage, Symbol, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Symbol(Symbol),
    /// What any of these pointers point into. There is a bit for each parameter, and after those one for each word of a
    /// kernel's aggregates, as far as the bits reach.
    Params(u64),
    DynamicShared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub object: Option<Object>,
    /// `Generic` if unknown.
    pub space: Space,
    /// It may also be null or uninitialised.
    pub may_be_null: bool,
    /// The number of the last [`Op::Restrict`] that it comes through.
    mark: Option<u8>,
}

pub const MOST_MARKS: usize = u32::BITS as usize;

/// Sets of [`Op::Restrict`], with a bit for each.
#[derive(Clone, Copy, Default)]
struct Promise {
    comes_from: u32,
    clear_of: u32,
}

impl Origin {
    const UNKNOWN: Origin = Origin { object: None, space: Space::Generic, may_be_null: true, mark: None };

    fn in_space(space: Space) -> Origin {
        Origin { space, ..Origin::UNKNOWN }
    }

    /// The bits of [`Object::Params`].
    pub fn params(self) -> u64 {
        if let Some(Object::Params(bits)) = self.object { bits } else { 0 }
    }

    fn union(self, other: Origin) -> Origin {
        Origin {
            object: match (self.object, other.object) {
                (Some(Object::Params(a)), Some(Object::Params(b))) => Some(Object::Params(a | b)),
                (a, b) => a.filter(|_| a == b),
            },
            space: if self.space == other.space { self.space } else { Space::Generic },
            may_be_null: self.may_be_null || other.may_be_null,
            mark: self.mark.filter(|_| self.mark == other.mark),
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

    /// The place of a load or a store.
    pub fn of(body: &Body, access: Value) -> Option<Place> {
        Place::read_by(body, access).or_else(|| Place::written_by(body, access))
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
    escaped: Objects,
    written: Objects,
    restricted: u64,
    marks: Vec<(Value, Promise)>,
    /// Something may change global memory other than through `__restrict__` pointers, or wait for another to.
    writes_freely: bool,
}

#[derive(Default)]
struct Objects {
    params: u64,
    others: HashSet<Object>,
}

impl Objects {
    fn insert(&mut self, object: Object) {
        match object {
            Object::Params(bits) => self.params |= bits,
            _ => _ = self.others.insert(object),
        }
    }

    fn meets(&self, object: Object) -> bool {
        match object {
            Object::Params(bits) => self.params & bits != 0,
            _ => self.others.contains(&object),
        }
    }
}

/// The bits of [`Object::Params`] for these words of a kernel's parameter.
fn member_bits(function: &Function, index: u32, words: u64) -> u64 {
    let params = &function.signature.params;
    let length = |param: &ir::Param| if let Passing::Bytes { size, .. } = param.passing { size as u32 / 8 } else { 0 };
    let Some(own) = params.get(index as usize).filter(|_| function.kernel.is_some()) else { return 0 };
    let first = params[..index as usize].iter().map(length).fold(params.len() as u32, u32::saturating_add);
    (words & !u64::MAX.unbounded_shl(length(own))).unbounded_shl(first)
}

fn declared_restrict(function: &Function) -> u64 {
    (0..).zip(&function.signature.params).fold(0, |bits, (index, param)| {
        let members =
            if param.restrict_members == 0 { 0 } else { member_bits(function, index, param.restrict_members) };
        bits | u64::from(param.restrict).unbounded_shl(index) | members
    })
}

impl<'a> Origins<'a> {
    pub fn new(context: Context<'a>, body: &Body) -> Origins<'a> {
        let (escaped, written) = Default::default();
        let (origins, restricted) = (body.value_table(None), declared_restrict(context.function) | body.restricted);
        let writes_freely = context.function.kernel.is_none();
        let mut this = Origins { context, origins, escaped, written, restricted, marks: Vec::new(), writes_freely };
        for (value, _) in body.values.iter().filter(|(_, inst)| inst.op.is_leaf()) {
            this.origins[value] = this.derive(body, value);
        }
        let values: Vec<Value> =
            body.reverse_postorder().into_iter().flat_map(|block| body.block_values(block)).collect();
        let is_pointer = |value: Value| matches!(body[value].ty, Type::I32 | Type::I64);
        let phis: Vec<Value> =
            values.iter().copied().filter(|&value| is_pointer(value) && body[value].op == Op::Phi).collect();
        let marks = values.iter().filter(|&&value| body[value].op == Op::Restrict).take(MOST_MARKS);
        this.marks = marks.map(|&mark| (mark, Promise::default())).collect();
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
        (0..this.marks.len()).for_each(|index| this.marks[index].1 = this.promise_of_mark(body, index));
        values.into_iter().for_each(|value| this.note_uses(body, value));
        this.writes_freely |= this.written.params & this.escaped.params != 0;
        this
    }

    fn promise(&self, origin: Origin) -> Promise {
        origin.mark.map_or_else(Promise::default, |mark| self.marks[usize::from(mark)].1)
    }

    /// Its operands come earlier in the list.
    fn promise_of_mark(&self, body: &Body, index: usize) -> Promise {
        let args = &body[self.marks[index].0].args;
        let Promise { comes_from, clear_of } = self.promise(self.of(args[0]));
        let others = args[1..].iter().filter_map(|&other| self.number_of_mark(other));
        Promise { comes_from: comes_from | 1 << index, clear_of: others.fold(clear_of, |set, other| set | 1 << other) }
    }

    fn number_of_mark(&self, value: Value) -> Option<u8> {
        self.marks.iter().position(|&(mark, _)| mark == value).map(|index| index as u8)
    }

    fn derive(&self, body: &Body, value: Value) -> Option<Origin> {
        let inst = &body[value];
        let (is_kernel, first) = (self.context.function.kernel.is_some(), || self.origins[inst.args[0]]);
        let known = |object, space| Some(Origin { object: Some(object), space, may_be_null: false, mark: None });
        match inst.op {
            Op::Const(0) | Op::Undef => None,
            Op::Address(Symbol::Global(id), _) if self.context.module.globals[id].storage == Storage::DynamicShared => {
                known(Object::DynamicShared, Space::Shared)
            }
            Op::Address(symbol, _) => known(Object::Symbol(symbol), self.context.module.space_of(symbol)),
            // The host can only hand a kernel addresses in global memory.
            Op::Param(index) if inst.ty == Type::PTR => {
                let space = if is_kernel { Space::Global } else { Space::Generic };
                Some(Origin { object: Object::params(1u64.unbounded_shl(index)), ..Origin::in_space(space) })
            }
            Op::Load(_) if is_kernel && inst.ty == Type::PTR && first()?.space == Space::Param => Some(Origin {
                object: Object::params(self.loaded_member(body, value)),
                ..Origin::in_space(Space::Global)
            }),
            Op::Restrict => Some(Origin { mark: self.number_of_mark(value), ..first()? }),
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

    /// The bit of the word of a kernel's parameter that the load reads exactly, or zero.
    fn loaded_member(&self, body: &Body, load: Value) -> u64 {
        let (base, offset) = split_offset(body, body[load].args[0]);
        match (body[base].op, u32::try_from(offset)) {
            (Op::Address(Symbol::Param(index), _), Ok(offset)) if offset % 8 == 0 || body[load].ty != Type::PTR => {
                member_bits(self.context.function, index, 1u64.unbounded_shl(offset / 8))
            }
            _ => 0,
        }
    }

    /// A member that is read in any way but as a whole pointer may turn up anywhere.
    fn note_use_of_aggregate(&mut self, body: &Body, user: Value, index: u32) {
        self.escaped.params |= match body[user].op {
            Op::Binary(Binary::PtrAdd) if body.as_const(body[user].args[1]).is_some() => 0,
            Op::Load(_) if body[user].ty != Type::PTR => self.loaded_member(body, user),
            Op::Load(_) if split_offset(body, body[user].args[0]).1 % 8 == 0 => 0,
            _ => member_bits(self.context.function, index, u64::MAX),
        };
    }

    fn is_confined(&self, body: &Body, write: Value) -> bool {
        let target = || self.of(body[write].args[0]);
        let is_private = || {
            matches!(target().space, Space::Shared | Space::Local)
                || target().object.is_some_and(|object| self.is_restrict(object))
        };
        match body[write].op {
            Op::Asm(asm, _) => {
                let summary = self.context.module.asm_summaries[asm];
                summary.is_block_barrier && summary.instructions == 1
            }
            Op::Atomic(atomic, _) => atomic.order == Order::Relaxed && target().space == Space::Shared,
            _ => Place::written_by(body, write)
                .is_some_and(|place| matches!(place.space, Space::Shared | Space::Local) || is_private()),
        }
    }

    fn note_uses(&mut self, body: &Body, value: Value) {
        let inst = &body[value];
        self.writes_freely = self.writes_freely || is_write(inst.op) && !self.is_confined(body, value);
        for (index, &arg) in inst.args.iter().enumerate() {
            let Some(Origin { object: Some(object), .. }) = self.origins[arg] else { continue };
            if let Object::Symbol(Symbol::Param(index)) = object {
                self.note_use_of_aggregate(body, value, index);
            }
            match (inst.op, index) {
                (Op::Load(_) | Op::LoadVector(..) | Op::Compare(_) | Op::IsSpace(_) | Op::Forget, _)
                | (Op::Release, _)
                | (Op::Restrict, 1..)
                | (Op::Copy { .. }, 1) => {}
                (Op::Store(_) | Op::Copy { .. } | Op::Fill(_) | Op::Atomic(..), 0) => self.written.insert(object),
                (Op::Binary(Binary::PtrAdd), 0) | (Op::Phi | Op::Select | Op::Restrict, _)
                    if self.of(value).object.is_some() => {}
                // A test of alignment.
                (Op::Binary(Binary::And), 0) if body.as_const(inst.args[1]).is_some_and(|mask| mask < 256) => {}
                (Op::Asm(asm, _), _) if self.only_reads_through(object, asm) => {}
                _ => self.escaped.insert(object),
            }
        }
    }

    /// Assembly that is given a pointer to const, and can neither store nor hand the pointer on.
    fn only_reads_through(&self, object: Object, asm: ir::AsmId) -> bool {
        let Some(index) = object.as_param() else { return false };
        let module = self.context.module;
        self.context.function.signature.params.get(index).is_some_and(|param| param.points_to_const)
            && !module.asms[asm].outputs.contains(&Type::PTR)
            && !module.asm_summaries[asm].may_store
    }

    pub fn of(&self, value: Value) -> Origin {
        self.origins.get(value).copied().flatten().unwrap_or(Origin::UNKNOWN)
    }

    /// Also looks through offsets that are newer than the analysis.
    pub fn footprint(&self, body: &Body, place: Place) -> Footprint {
        let origin @ Origin { object, space, .. } = self.of(strip_offsets(body, place.base));
        let is_restrict = object.is_some_and(|object| self.is_restrict(object));
        let is_private = object.is_some_and(|object| (object.is_slot() || is_restrict) && !self.has_escaped(object));
        let space = if place.space == Space::Generic { space } else { place.space };
        Footprint { place, object, space, is_restrict, is_private, promise: self.promise(origin) }
    }

    pub fn has_escaped(&self, object: Object) -> bool {
        self.escaped.meets(object)
    }

    fn is_restrict(&self, object: Object) -> bool {
        matches!(object, Object::Params(bits) if bits & !self.restricted == 0)
    }

    /// Whether no thread changes the memory while the kernel runs.
    pub fn is_invariant(&self, footprint: &Footprint) -> bool {
        match footprint.object {
            _ if matches!(footprint.space, Space::Constant | Space::Param) => true,
            Some(Object::Symbol(Symbol::Global(id))) => self.context.module.globals[id].immutable,
            Some(object @ Object::Params(_)) if self.context.function.kernel.is_some() => {
                (footprint.is_private || !self.writes_freely) && !self.written.meets(object)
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
    promise: Promise,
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
    fn params(bits: u64) -> Option<Object> {
        (bits != 0).then_some(Object::Params(bits))
    }

    /// The index of the only parameter that it may come from.
    pub fn as_param(self) -> Option<usize> {
        match self {
            Object::Params(bits) if bits.is_power_of_two() => Some(bits.ilog2() as usize),
            _ => None,
        }
    }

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
        self.may_share_object(other)
    }

    /// Whether the two may overlap for some values of their bases, as in different iterations of a loop.
    pub fn may_share_object(&self, other: &Footprint) -> bool {
        if self.space != other.space && self.space != Space::Generic && other.space != Space::Generic {
            return false;
        }
        if self.promise.comes_from & other.promise.clear_of | self.promise.clear_of & other.promise.comes_from != 0 {
            return false;
        }
        match (self.object, other.object) {
            (None, _) | (_, None) => !self.is_private && !other.is_private,
            (Some(a), Some(b)) if a == b => true,
            (Some(Object::Params(a)), Some(Object::Params(b))) if a & b != 0 => true,
            (Some(Object::Params(_)), Some(second)) | (Some(second), Some(Object::Params(_))) => {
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
