//! Writes a function's code from first to last.

use crate::debug::{self, Site, VariableId};
use crate::{
    Access, Align, Args, Asm, Atomic, AtomicOp, Binary, Block, Body, Cast, Compare, Effects, Flags, FuncId, GlobalId,
    Inst, Module, Op, Order, Scope, Signature, SlotData, Space, Special, Symbol, Ternary, Type, Unary, Unroll, Value,
};
use base::Loc;
use target::FloatMode;

/// Code that follows a terminator goes into a block that nothing reaches, so callers need not check.
/// Floating operations get their flags from the [`FloatMode`].
pub struct Builder {
    pub body: Body,
    /// The place of the instructions that follow.
    pub loc: Option<Loc>,
    pub scope: Option<debug::Scope>,
    pub float: FloatMode,
    current: Option<Block>,
    argument_types: Vec<Type>,
}

impl Flags {
    /// The flags that `mode` gives to an operation on, or to, the floating type `ty`.
    pub fn for_float(mode: FloatMode, op: Op, ty: Type) -> Flags {
        let single = ty == Type::F32;
        let ftz = Flags::FTZ.only_if(single && mode.flush_denormals);
        match op {
            Op::Binary(Binary::FAdd | Binary::FSub | Binary::FMul) => ftz | Flags::CONTRACT.only_if(mode.contract),
            Op::Binary(Binary::FDiv) if single && !mode.precise_division => {
                ftz | Flags::APPROX | Flags::FAST.only_if(mode.approximate_functions)
            }
            Op::Unary(Unary::Sqrt) if single && !mode.precise_sqrt => ftz | Flags::APPROX,
            Op::Binary(Binary::CopySign) | Op::Cast(Cast::Bits | Cast::SignedToFloat | Cast::UnsignedToFloat) => {
                Flags::NONE
            }
            _ => ftz,
        }
    }
}

impl Builder {
    pub fn new(signature: &Signature, float: FloatMode) -> Builder {
        let mut body = Body::default();
        let entry = body.new_block();
        let argument_types = signature.argument_types().collect();
        Builder { body, loc: None, scope: None, float, current: Some(entry), argument_types }
    }

    fn site(&self) -> Option<Site> {
        self.loc.map(|loc| Site { loc, scope: self.scope })
    }

    /// Blocks that were left open end in `unreachable`.
    pub fn finish(mut self) -> Body {
        for block in self.body.blocks.ids() {
            if !self.has_terminator(block) {
                self.body.terminate(block, Inst::new(Op::Unreachable, Type::Void, &[]), &[]);
            }
        }
        self.body
    }

    fn has_terminator(&self, block: Block) -> bool {
        self.body[block].insts.last().is_some_and(|&last| self.body[last].op.is_terminator())
    }

    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    pub fn inst(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Value {
        let block = self.block();
        self.body.append(block, Inst { op, ty, flags, args: Args::from_slice(args), site: self.site() })
    }

    // Leaves

    /// For a result in `Bytes`, the index after the last parameter gives the result's address.
    pub fn param(&mut self, index: usize) -> Value {
        self.body.leaf(Op::Param(index as u32), self.argument_types[index])
    }

    /// An integer from the low bits of `value`.
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        if ty != Type::I128 {
            return self.body.constant(ty, value as u64);
        }
        let halves = [value, value >> 64].map(|half| self.body.constant(Type::I64, half as u64));
        self.inst(Op::Concat, ty, Flags::NONE, &halves)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.body.constant(Type::I1, value.into())
    }

    pub fn f32(&mut self, value: f32) -> Value {
        self.body.constant(Type::F32, value.to_bits().into())
    }

    pub fn f64(&mut self, value: f64) -> Value {
        self.body.constant(Type::F64, value.to_bits())
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.body.leaf(Op::Undef, ty)
    }

    pub fn special(&mut self, register: Special) -> Value {
        self.body.leaf(Op::Special(register), Type::I32)
    }

    /// The address of new, uninitialised storage that lasts for the call.
    pub fn slot(&mut self, size: u64, align: Align) -> Value {
        let slot = self.body.slots.push(SlotData { size, align });
        self.address(Symbol::Slot(slot))
    }

    pub fn global(&mut self, global: GlobalId) -> Value {
        self.address(Symbol::Global(global))
    }

    pub fn address(&mut self, symbol: Symbol) -> Value {
        self.body.leaf(Op::Address(symbol, Space::Generic), Type::PTR)
    }

    // Arithmetic

    fn arithmetic(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let operand = self.ty(args[0]);
        let float = if ty == Type::F32 { ty } else { operand };
        let flags = if float.is_float() { Flags::for_float(self.float, op, float) } else { Flags::NONE };
        self.inst(op, ty, flags, args)
    }

    pub fn unary(&mut self, op: Unary, operand: Value) -> Value {
        let ty = if matches!(op, Unary::Clz | Unary::Popcount) { Type::I32 } else { self.ty(operand) };
        self.arithmetic(Op::Unary(op), ty, &[operand])
    }

    /// Integers wrap. A shift's amount may have any integer type.
    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        let right = if op.is_shift() { self.resize(right, Type::I32, false) } else { right };
        self.arithmetic(Op::Binary(op), self.ty(left), &[left, right])
    }

    /// Signed `Add`, `Sub` or `Mul` that the language says does not overflow.
    pub fn binary_nsw(&mut self, op: Binary, left: Value, right: Value) -> Value {
        let value = self.binary(op, left, right);
        self.body[value].flags = Flags::NSW;
        value
    }

    pub fn ternary(&mut self, op: Ternary, args: [Value; 3]) -> Value {
        self.arithmetic(Op::Ternary(op), self.ty(args[0]), &args)
    }

    /// Flips every bit; for `I1`, logical negation.
    pub fn not(&mut self, operand: Value) -> Value {
        let ones = self.int(self.ty(operand), -1);
        self.binary(Binary::Xor, operand, ones)
    }

    pub fn compare(&mut self, op: Compare, left: Value, right: Value) -> Value {
        self.arithmetic(Op::Compare(op), Type::I1, &[left, right])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.inst(Op::Select, self.ty(if_true), Flags::NONE, &[condition, if_true, if_false])
    }

    /// Gives `operand` itself if it has the type already.
    pub fn cast(&mut self, op: Cast, operand: Value, to: Type) -> Value {
        if self.ty(operand) == to { operand } else { self.arithmetic(Op::Cast(op), to, &[operand]) }
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, operand: Value, to: Type, signed: bool) -> Value {
        let extend = if signed { Cast::SExt } else { Cast::ZExt };
        self.cast(if to.bits() < self.ty(operand).bits() { Cast::Trunc } else { extend }, operand, to)
    }

    // Addresses

    /// `bytes` is `I64`.
    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        self.binary(Binary::PtrAdd, pointer, bytes)
    }

    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.int(Type::I64, bytes.into());
        self.ptr_add(pointer, bytes)
    }

    /// The address of element `index`, which may have any integer type.
    pub fn index(&mut self, pointer: Value, index: Value, signed: bool, element_size: i64) -> Value {
        let (index, size) = (self.resize(index, Type::I64, signed), self.int(Type::I64, element_size.into()));
        let bytes = self.binary(Binary::Mul, index, size);
        self.ptr_add(pointer, bytes)
    }

    /// `__cvta_generic_to_shared` and its kin. Both sides are `I64`.
    pub fn to_space(&mut self, pointer: Value, space: Space) -> Value {
        let address = self.inst(Op::ToSpace(space), space.address_type(), Flags::NONE, &[pointer]);
        self.resize(address, Type::I64, false)
    }

    pub fn to_generic(&mut self, address: Value, space: Space) -> Value {
        let address = self.resize(address, space.address_type(), false);
        self.inst(Op::ToGeneric(space), Type::PTR, Flags::NONE, &[address])
    }

    pub fn is_space(&mut self, pointer: Value, space: Space) -> Value {
        self.inst(Op::IsSpace(space), Type::I1, Flags::NONE, &[pointer])
    }

    // Memory. Give the greatest alignment that the language promises: a `float4`'s `x` has 16. Vector accesses
    // come from that.

    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.inst(Op::Load(access), ty, Flags::NONE, &[address])
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) {
        self.inst(Op::Store(access), Type::Void, Flags::NONE, &[address, value]);
    }

    /// `memcpy`, or with `may_overlap`, `memmove`. `size` is `I64`.
    pub fn copy(&mut self, to: (Value, Access), from: (Value, Access), size: Value, may_overlap: bool) {
        self.inst(Op::Copy { to: to.1, from: from.1, may_overlap }, Type::Void, Flags::NONE, &[to.0, from.0, size]);
    }

    /// `memset`. `byte` is `I8`, and `size` is `I64`.
    pub fn fill(&mut self, address: Value, access: Access, byte: Value, size: Value) {
        self.inst(Op::Fill(access), Type::Void, Flags::NONE, &[address, byte, size]);
    }

    /// Says that a [`Builder::slot`] is uninitialised from here on. At the declaration of a variable in a loop, this
    /// saves the registers that would carry its old value around.
    pub fn forget(&mut self, slot: Value) {
        self.inst(Op::Forget, Type::Void, Flags::NONE, &[slot]);
    }

    /// Says where a variable of the current scope lives: see [`Op::Describe`]. A jump may pass its declaration, so this
    /// goes into the entry block.
    pub fn describe(&mut self, variable: VariableId, loc: Loc, home: Value) {
        let inst = Inst {
            site: Some(Site { loc, scope: self.scope }),
            ..Inst::new(Op::Describe(variable), Type::Void, &[home])
        };
        let description = self.body.values.push(inst);
        match self.has_terminator(Block::ENTRY) {
            true => self.body.insert_before_terminator(Block::ENTRY, description),
            false => self.body[Block::ENTRY].insts.push(description),
        }
    }

    /// Works on the types for which PTX has the instruction. For `Store`, the result is `Void`.
    pub fn atomic(&mut self, atomic: Atomic, ty: Type, args: &[Value]) -> Value {
        let ty = if atomic.op == AtomicOp::Store { Type::Void } else { ty };
        self.inst(Op::Atomic(atomic, Space::Generic), ty, Flags::NONE, args)
    }

    /// `__threadfence` is `SeqCst`.
    pub fn fence(&mut self, order: Order, scope: Scope) {
        self.inst(Op::Fence(order, scope), Type::Void, Flags::NONE, &[]);
    }

    // Calls

    /// The value is `Void` unless the result is a scalar.
    pub fn call(&mut self, module: &Module, callee: FuncId, args: &[Value]) -> Value {
        self.inst(Op::Call(callee, Effects::ALL), module.functions[callee].signature.result_type(), Flags::NONE, args)
    }

    pub fn call_indirect(
        &mut self,
        module: &mut Module,
        signature: &Signature,
        callee: Value,
        args: &[Value],
    ) -> Value {
        let op = Op::CallIndirect(module.intern_signature(signature));
        self.inst(op, signature.result_type(), Flags::NONE, &[args, &[callee]].concat())
    }

    /// Gives one value for each output.
    pub fn asm(&mut self, module: &mut Module, asm: Asm, args: &[Value]) -> Args {
        if asm.only_reads_lane() {
            return Args::from_slice(&[self.special(Special::LaneId)]);
        }
        let id = module.intern_asm(asm);
        let Asm { outputs, effects, .. } = &module.asms[id];
        let op = Op::Asm(id, *effects);
        if let [ty] = outputs[..] {
            return Args::from_slice(&[self.inst(op, ty, Flags::NONE, args)]);
        }
        let tuple = self.inst(op, if outputs.is_empty() { Type::Void } else { Type::Tuple }, Flags::NONE, args);
        (0..).zip(outputs).map(|(index, &ty)| self.inst(Op::Result(index), ty, Flags::NONE, &[tuple])).collect()
    }

    // Control flow

    pub fn new_block(&mut self) -> Block {
        self.body.new_block()
    }

    /// The block that the next instruction goes into.
    pub fn block(&mut self) -> Block {
        *self.current.get_or_insert_with(|| self.body.new_block())
    }

    /// Goes on in `block`, which has no terminator yet. The block that is left may be resumed later.
    pub fn switch_to(&mut self, block: Block) {
        self.current = Some(block);
    }

    /// Whether the last instruction was a terminator.
    pub fn is_terminated(&self) -> bool {
        self.current.is_none()
    }

    /// `header` is the first block of the loop, to which each iteration comes back.
    pub fn set_unroll(&mut self, header: Block, unroll: Unroll) {
        self.body[header].unroll = unroll;
    }

    /// Call this once every jump and branch to the current block is there. A predecessor left out gives `undef`.
    pub fn phi(&mut self, ty: Type, incoming: &[(Block, Value)]) -> Value {
        let (block, undef) = (self.block(), self.undef(ty));
        let from = |pred: &Block| incoming.iter().find(|(from, _)| from == pred).map_or(undef, |&(_, value)| value);
        let args: Args = self.body[block].preds.iter().map(from).collect();
        self.inst(Op::Phi, ty, Flags::NONE, &args)
    }

    fn terminate(&mut self, op: Op, args: &[Value], targets: &[Block]) {
        if let Some(block) = self.current.take() {
            self.body.terminate(block, Inst { site: self.site(), ..Inst::new(op, Type::Void, args) }, targets);
        }
    }

    /// It has no place, so that a debugger does not stop on a line for the way from it to the next.
    pub fn jump(&mut self, target: Block) {
        let loc = self.loc.take();
        self.written_jump(target);
        self.loc = loc;
    }

    /// A jump that is a statement of the source.
    pub fn written_jump(&mut self, target: Block) {
        self.terminate(Op::Jump, &[], &[target]);
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        if if_true == if_false {
            self.jump(if_true);
        } else {
            self.terminate(Op::Branch, &[condition], &[if_true, if_false]);
        }
    }

    /// Becomes a tree of branches. The cases may come in any order.
    pub fn switch(&mut self, value: Value, cases: &[(i128, Block)], default: Block) {
        let unused = 128 - self.ty(value).bits();
        let mut cases: Vec<_> = cases.iter().map(|&(case, block)| (case << unused >> unused, block)).collect();
        cases.sort_unstable();
        self.search_cases(value, &cases, default);
    }

    fn search_cases(&mut self, value: Value, cases: &[(i128, Block)], default: Block) {
        const LONGEST_CHAIN: usize = 3;
        if cases.len() <= LONGEST_CHAIN {
            for &(case, target) in cases {
                let (case, next) = (self.int(self.ty(value), case), self.new_block());
                let matches = self.compare(Compare::Eq, value, case);
                self.branch(matches, target, next);
                self.switch_to(next);
            }
            return self.jump(default);
        }
        let (low, high) = cases.split_at(cases.len() / 2);
        let (pivot, below, above) = (self.int(self.ty(value), high[0].0), self.new_block(), self.new_block());
        let is_below = self.compare(Compare::SLt, value, pivot);
        self.branch(is_below, below, above);
        for (block, cases) in [(below, low), (above, high)] {
            self.switch_to(block);
            self.search_cases(value, cases, default);
        }
    }

    pub fn ret(&mut self, value: Option<Value>) {
        self.terminate(Op::Return, value.as_slice(), &[]);
    }

    /// `__builtin_unreachable`. Where control falls off the end of a function, return `undef` instead.
    pub fn unreachable(&mut self) {
        self.terminate(Op::Unreachable, &[], &[]);
    }

    pub fn trap(&mut self) {
        self.terminate(Op::Trap, &[], &[]);
    }
}
