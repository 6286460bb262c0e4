//! What the families of instructions decode with: modifiers, and ways to emit operations.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ptx::{Body, Instruction, Opcode, Operand, Space, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::frame::{Frame, Home, TEMPORARIES};
use super::operands::Output;
use super::steering::Steering;
use super::{Action, Code, Flow, Guard, Lines, Op, OpInfo, Pure, Site, peeks};
use crate::exec::Context;
use crate::fault::{Fault, FaultKind, Outcome};
use crate::float::Rounding;
use crate::program::{Linked, Routine};
use crate::registers::{Dst, Lane, Mask, Regs, Src, extend, lanes, truth};
use crate::{isa, simd};

/// Why an instruction cannot run. It is reported if a thread reaches it.
pub enum Undecodable {
    /// The opcode, a modifier or an operand is not one that the emulator knows.
    Form,
    Because(String),
}

pub type Decoded<T = ()> = Result<T, Undecodable>;

/// A function that is being decoded.
pub struct Function<'a> {
    pub program: &'static Linked,
    pub routine: &'a Routine,
    pub body: &'a Body<'static>,
    pub frame: Frame,
    pub shared: Vec<&'static ptx::Variable<'static>>,
    pub callees: Vec<usize>,
    pub polls: bool,
    pub uses_heap: bool,
    pub prints: bool,
    pub uses_rank: bool,
    pub(super) constants: FxHashMap<u64, Src>,
    lines: Arc<Lines>,
    ops: Vec<Op>,
}

impl<'a> Function<'a> {
    pub(super) fn new(
        program: &'static Linked,
        routine: &'a Routine,
        body: &'a Body<'static>,
        frame: Frame,
        lines: Arc<Lines>,
    ) -> Self {
        let (shared, callees, constants, ops) = Default::default();
        Function {
            program,
            routine,
            body,
            frame,
            shared,
            callees,
            polls: false,
            uses_heap: false,
            prints: false,
            uses_rank: false,
            constants,
            lines,
            ops,
        }
    }

    fn decoder<'d>(&'d mut self, instruction: &'d Instruction<'static>) -> Decoder<'d, 'a> {
        let (reads, writes) = Default::default();
        let (temporary, flow) = (TEMPORARIES.start, Flow::Computes);
        Decoder { function: self, instruction, guard: None, taken: 0, temporary, reads, writes, flow }
    }

    /// Decodes an instruction, and returns the position of its first operation.
    pub fn add(&mut self, instruction: &Instruction<'static>) -> usize {
        let start = self.ops.len();
        let mut decoder = self.decoder(instruction);
        let decoded = decoder.decode_guard().and_then(|()| isa::decode(&mut decoder));
        let all_taken = decoder.taken.count_ones() as usize == instruction.modifiers.len();
        let message = match decoded {
            Ok(()) if all_taken => return start,
            Err(Undecodable::Because(reason)) => reason,
            _ => {
                let name = [&[instruction.mnemonic], &instruction.modifiers[..]].concat().join(".");
                format!("the CPU run does not support the instruction `{name}`")
            }
        };
        decoder.function.ops.truncate(start);
        decoder.reads.clear();
        decoder.effect(move |context, mask| Err(context.fault(FaultKind::Unsupported, mask, &message)));
        start
    }

    /// A parameter whose address is taken is copied to local memory on entry.
    pub fn copy_addressed_parameters(&mut self) -> Outcome {
        let entry = Instruction { guard: None, ..self.body.instructions[0].clone() };
        for home in self.frame.variables.clone() {
            if let Home::Rows { first, count, copy: Some(offset) } = home {
                isa::spill(&mut self.decoder(&entry), first, count, offset)
                    .map_err(|_| Fault::unsupported("a parameter cannot be copied to local memory"))?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, starts: &[usize]) -> Code {
        let ends = starts.iter().skip(1).copied().chain([self.ops.len()]);
        for ((&start, end), role) in starts.iter().zip(ends).zip(peeks::find(self.body)) {
            for op in &mut self.ops[start..end] {
                (op.info.peeks, op.info.sets_bits) = (role.peeks, role.sets_bits);
            }
        }
        let first = self.program.operations.fetch_add(self.ops.len() as u32, Relaxed);
        for (number, op) in (first..).zip(&mut self.ops) {
            op.info.number = number;
            match &mut op.action {
                Action::Jump(target) => *target = starts[*target],
                Action::Switch(switch) => switch.1.iter_mut().for_each(|target| *target = starts[*target]),
                _ => {}
            }
        }
        let loops =
            self.ops.iter().enumerate().any(|(at, op)| matches!(op.action, Action::Jump(target) if target <= at));
        let polls = self.polls || self.body.instructions.iter().any(isa::can_poll_global_memory);
        let steering = loops.then(|| Steering::of(self.body, &self.frame, starts, &mut self.ops)).flatten();
        let declared = self.body.variables.iter().filter(|variable| variable.space == Space::Local);
        let declared_bytes = declared.map(|variable| variable.size).sum();
        let Function { routine, ops, shared, callees, frame, uses_heap, prints, uses_rank, .. } = self;
        let Frame { rows, formals, locals, local_bytes, local_align, .. } = frame;
        let (source, rows) = (routine.source, rows as usize);
        Code {
            source,
            ops,
            rows,
            formals,
            locals,
            local_bytes,
            local_align,
            shared,
            callees,
            loops,
            polls,
            uses_heap,
            prints,
            uses_rank,
            declared_bytes,
            steering,
        }
    }
}

/// One instruction that is being decoded. Every modifier must be taken, so that none is silently ignored.
pub struct Decoder<'d, 'a> {
    pub function: &'d mut Function<'a>,
    pub instruction: &'d Instruction<'static>,
    /// Of the next operation emitted, and of those after it.
    pub flow: Flow,
    guard: Option<Guard>,
    taken: u64,
    pub(super) temporary: u32,
    pub(super) reads: SmallVec<[Dst; 4]>,
    pub(super) writes: SmallVec<[Dst; 2]>,
}

impl Decoder<'_, '_> {
    fn decode_guard(&mut self) -> Decoded {
        let (operand, inverted) = match &self.instruction.guard {
            None => return Ok(()),
            Some(Operand::Not(inner)) => (&**inner, !0),
            Some(operand) => (operand, 0),
        };
        let Operand::Register(index) = *operand else { return Err(Undecodable::Form) };
        self.guard = Some(Guard { predicate: self.function.frame.registers[index], inverted });
        Ok(())
    }

    /// Takes the first remaining modifier that `read` understands.
    pub fn take<T>(&mut self, read: impl Fn(&'static str) -> Option<T>) -> Option<T> {
        let mut modifiers = self.instruction.modifiers.iter().take(64).enumerate();
        let (index, value) =
            modifiers.find_map(|(i, &m)| (self.taken >> i & 1 == 0).then(|| Some((i, read(m)?)))?)?;
        self.taken |= 1 << index;
        Some(value)
    }

    pub fn any_of(&mut self, names: &[&str]) -> Option<&'static str> {
        self.take(|modifier| names.contains(&modifier).then_some(modifier))
    }

    pub fn one_of(&mut self, names: &[&str]) -> Decoded<&'static str> {
        self.any_of(names).ok_or(Undecodable::Form)
    }

    pub fn has(&mut self, name: &str) -> bool {
        self.any_of(&[name]).is_some()
    }

    pub fn ty(&mut self) -> Decoded<Type> {
        self.take(Type::named).ok_or(Undecodable::Form)
    }

    pub fn space(&mut self) -> Option<Space> {
        self.take(Space::named)
    }

    pub fn vector(&mut self) -> usize {
        self.take(|modifier| ["v2", "v4", "v8"].iter().position(|&v| v == modifier)).map_or(1, |index| 2 << index)
    }

    /// Takes a rounding modifier that ends in `suffix`: nothing for `rn`, `i` for `rni`.
    pub fn rounding(&mut self, suffix: &str) -> Option<Rounding> {
        self.take(|modifier| match modifier.strip_suffix(suffix)? {
            "rn" => Some(Rounding::Nearest),
            "rna" => Some(Rounding::NearestAway),
            "rz" => Some(Rounding::Zero),
            "rm" => Some(Rounding::Down),
            "rp" => Some(Rounding::Up),
            _ => None,
        })
    }

    /// Emits an operation that reads and writes the operands resolved since the last one.
    pub fn emit(&mut self, action: Action) {
        let location = self.instruction.location.map(|index| index as u32);
        let site = Site { lines: self.function.lines.clone(), location, ptx_line: self.instruction.line };
        let (reads, writes) = (std::mem::take(&mut self.reads), std::mem::take(&mut self.writes));
        let is_atomic = matches!(self.instruction.opcode, Opcode::Atom | Opcode::Red);
        let info = Box::new(OpInfo {
            site,
            number: 0,
            reads,
            writes,
            flow: self.flow,
            peeks: false,
            sets_bits: false,
            is_uncached: self.instruction.modifiers.iter().any(|name| matches!(*name, "cg" | "cv" | "L1::no_allocate")),
            is_atomic,
            steers: true,
        });
        self.function.ops.push(Op { guard: self.guard, action, info });
    }

    /// Emits operations that come before the one whose operands are being resolved.
    pub fn beforehand<T>(&mut self, emit: impl FnOnce(&mut Self) -> Decoded<T>) -> Decoded<T> {
        let outer = (std::mem::take(&mut self.reads), std::mem::take(&mut self.writes));
        let result = emit(self);
        (self.reads, self.writes) = outer;
        result
    }

    pub fn pure(&mut self, run: Pure) {
        self.emit(Action::Pure(run));
    }

    pub fn effect(&mut self, run: impl Fn(&mut Context, Mask) -> Outcome + Send + Sync + 'static) {
        self.emit(Action::Effect(Box::new(run)));
    }

    /// Resolves `d, a, b, c` for a function of up to three lanes.
    fn map_operands(&mut self, result: Type, inputs: [Type; 3], count: usize) -> Decoded<(Dst, [Src; 3])> {
        if self.instruction.operands.len() != count + 1 {
            return Err(Undecodable::Form);
        }
        let mut sources = [Src::zero(); 3];
        for index in 0..count {
            sources[index] = self.src(index + 1, inputs[index])?;
        }
        Ok((self.dst(0, result)?, sources))
    }

    /// Emits `d = function(a, b, c)` on the vector units.
    pub fn map3<A: Lane, B: Lane, C: Lane, R: Lane>(
        &mut self,
        function: impl Fn(A, B, C) -> R + Send + Sync + 'static,
    ) -> Decoded {
        let count = [A::ROWS, B::ROWS, C::ROWS].iter().filter(|&&rows| rows > 0).count();
        let (dst, sources) = self.map_operands(R::TYPE, [A::TYPE, B::TYPE, C::TYPE], count)?;
        self.pure(simd::map(dst, sources, function));
        Ok(())
    }

    pub fn map2<A: Lane, B: Lane, R: Lane>(&mut self, function: impl Fn(A, B) -> R + Send + Sync + 'static) -> Decoded {
        self.map3(
            #[inline(always)]
            move |a, b, ()| function(a, b),
        )
    }

    pub fn map1<A: Lane, R: Lane>(&mut self, function: impl Fn(A) -> R + Send + Sync + 'static) -> Decoded {
        self.map3(
            #[inline(always)]
            move |a, (), ()| function(a),
        )
    }

    /// Emits `d = function([a, b, ...])` lane by lane, for the rarer forms. Inputs are extended to 64 bits.
    pub fn scalar(
        &mut self,
        result: Type,
        inputs: &[Type],
        function: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static,
    ) -> Decoded {
        if self.instruction.operands.len() != inputs.len() + 1 {
            return Err(Undecodable::Form);
        }
        let (sources, output) = (self.sources(inputs)?, self.output(self.operand(0)?, result)?);
        self.lanewise(vec![output], sources, Box::new(move |inputs| [function(inputs), 0]));
        Ok(())
    }

    /// The operands after the first, with their types.
    pub fn sources(&mut self, types: &[Type]) -> Decoded<Vec<(Src, Type)>> {
        types.iter().enumerate().map(|(index, &ty)| Ok((self.src(index + 1, ty)?, ty))).collect()
    }

    /// Emits a function of up to four inputs and two outputs, lane by lane.
    pub fn lanewise(
        &mut self,
        outputs: Vec<Output>,
        sources: Vec<(Src, Type)>,
        function: Box<dyn Fn([u64; 4]) -> [u64; 2] + Send + Sync>,
    ) {
        self.pure(Box::new(move |regs, mask| {
            for lane in lanes(mask) {
                let mut inputs = [0; 4];
                for (input, &(src, ty)) in inputs.iter_mut().zip(&sources) {
                    *input = regs.typed(src, ty, lane);
                }
                outputs.iter().zip(function(inputs)).for_each(|(output, value)| output.set(regs, lane, value));
            }
        }));
    }
}

impl Regs {
    /// One lane's value, extended to 64 bits.
    pub fn typed(self, src: Src, ty: Type, lane: usize) -> u64 {
        if ty.bits() > 32 { self.get(src, lane) } else { extend(self.word(src, lane).into(), ty) }
    }
}

impl Output {
    pub fn set(&self, regs: Regs, lane: usize, value: u64) {
        match self.ty {
            Type::Pred => regs.set(self.dst, lane, truth(value != 0)),
            ty if self.wide => regs.set(self.dst, lane, extend(value, ty)),
            ty => regs.set(self.dst, lane, extend(value, ty) as u32),
        }
    }
}
