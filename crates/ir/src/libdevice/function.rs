//! Decodes one function's records.

use super::bitstream::{BlockRef, Cursor, Entry};
use super::types::{self, Constant, TypeIndex};
use super::{Entity, Item, Library, block, intrinsic};
use crate::{
    Access, Align, Args, Asm, Binary, Block, Body, Builder, Cast, Compare, Dominators, Effects, Flags, Function, Inst,
    Loops, Module, Op, Type, Unary, Unroll, Value,
};
use base::HashMap;
use target::Target;

type Incoming = Vec<(Block, Value)>;

/// What a function-level value number stands for.
#[derive(Clone)]
enum Local {
    Scalar(Value),
    Struct(Args),
    Constant(TypeIndex, Constant),
}

struct Reader<'a> {
    library: &'a Library,
    module: &'a mut Module,
    target: &'a Target,
    builder: Builder,
    function_type: TypeIndex,
    locals: Vec<Local>,
    /// Stand-ins for values that were used before their record.
    forward: HashMap<u64, Value>,
    /// Each phi with its block and incoming values, to be ordered once the predecessors are known.
    phis: Vec<(Block, Value, Incoming)>,
    current: usize,
}

type Operands<'a> = std::iter::Copied<std::slice::Iter<'a, u64>>;

pub fn read(library: &Library, module: &mut Module, target: &Target, ty: TypeIndex, at: BlockRef) -> Option<Body> {
    let signature = library.types.signature(ty)?;
    let mut builder = Builder::new(&signature, target.float);
    let locals = (0..signature.params.len()).map(|index| Local::Scalar(builder.param(index))).collect();
    let (forward, phis) = Default::default();
    let mut reader = Reader { library, module, target, builder, function_type: ty, locals, forward, phis, current: 0 };
    let mut cursor = Cursor::open(&library.bytes, &library.info, at);
    loop {
        match cursor.entry()? {
            Entry::Record(code) => reader.record(code, &mut cursor.operands.iter().copied())?,
            Entry::Block(constants) if constants.kind == block::CONSTANTS => {
                let constants = types::read_constants(Cursor::open(&library.bytes, &library.info, constants))?;
                reader.locals.extend(constants.into_iter().map(|(ty, constant)| Local::Constant(ty, constant)));
            }
            Entry::Block(_) => {}
            Entry::End => break,
        }
    }
    let body = reader.finish()?;
    crate::verify_body(module, &Function::new("", signature), &body).ok().map(|()| body)
}

/// Alignments are stored as their logarithm plus one.
fn stored_align(operand: u64) -> Align {
    Align::new(1 << (operand & 31).saturating_sub(1))
}

impl<'a> Reader<'a> {
    fn finish(mut self) -> Option<Body> {
        for (number, stand_in) in std::mem::take(&mut self.forward) {
            let value = self.scalar_at(number)?;
            self.builder.body.replace(stand_in, value);
        }
        let mut body = self.builder.finish();
        for (block, phi, incoming) in self.phis {
            let from = |pred: &Block| incoming.iter().find(|(from, _)| from == pred).map(|&(_, value)| value);
            body[phi].args = body[block].preds.iter().map(from).collect::<Option<_>>()?;
        }
        body.sweep();
        // The library's loops are slow paths, not worth the size of unrolling.
        for each in Loops::new(&body, &Dominators::new(&body)).all.values() {
            body[each.header].unroll = Unroll::By(1);
        }
        Some(body)
    }

    fn next_number(&self) -> u64 {
        (self.library.entities.len() + self.locals.len()) as u64
    }

    /// Operands count back from the value being defined.
    fn number(&self, operands: &mut Operands) -> Option<u64> {
        Some((self.next_number() as u32).wrapping_sub(operands.next()? as u32).into())
    }

    fn entity(&self, number: u64) -> Option<&'a Entity> {
        self.library.entities.get(number as usize)
    }

    fn local(&self, number: u64) -> Option<Local> {
        match self.entity(number) {
            Some(Entity { item: Item::Constant(constant), ty, .. }) => Some(Local::Constant(*ty, constant.clone())),
            Some(_) => None,
            None => self.locals.get(number as usize - self.library.entities.len()).cloned(),
        }
    }

    fn scalar_at(&mut self, number: u64) -> Option<Value> {
        if let Some(variable @ Entity { item: Item::Variable { .. }, .. }) = self.entity(number) {
            return Some(self.builder.global(self.library.table(self.module, variable)?));
        }
        let types = &self.library.types;
        match self.local(number)? {
            Local::Scalar(value) => Some(value),
            Local::Constant(ty, Constant::Zero) => Some(self.builder.body.constant(types.scalar(ty)?, 0)),
            Local::Constant(ty, Constant::Bits(bits)) => Some(self.builder.body.constant(types.scalar(ty)?, bits)),
            Local::Constant(ty, Constant::Undef) => Some(self.builder.undef(types.scalar(ty)?)),
            Local::Constant(_, Constant::ElementAddress(ty, parts)) => {
                let is_address =
                    |&part: &u64| matches!(self.local(part), Some(Local::Constant(_, Constant::ElementAddress(..))));
                (!parts.iter().any(is_address)).then_some(())?;
                let parts: Args = parts.iter().map(|&part| self.scalar_at(part)).collect::<Option<_>>()?;
                self.element_address(ty, &parts)
            }
            _ => None,
        }
    }

    fn scalar_of_type(&mut self, number: u64, ty: Type) -> Option<Value> {
        if number < self.next_number() {
            return self.scalar_at(number);
        }
        Some(
            *self
                .forward
                .entry(number)
                .or_insert_with(|| self.builder.body.values.push(Inst::new(Op::Removed, ty, &[]))),
        )
    }

    /// An operand whose type the record does not give.
    fn operand(&mut self, operands: &mut Operands, ty: Type) -> Option<Value> {
        self.scalar_of_type(self.number(operands)?, ty)
    }

    /// An operand that is followed by its type if it refers forward.
    fn typed_operand(&mut self, operands: &mut Operands) -> Option<Value> {
        let number = self.number(operands)?;
        if number < self.next_number() {
            return self.scalar_at(number);
        }
        self.scalar_of_type(number, self.library.types.scalar(operands.next()?)?)
    }

    fn operand_pair(&mut self, operands: &mut Operands) -> Option<(Value, Value)> {
        let left = self.typed_operand(operands)?;
        Some((left, self.operand(operands, self.builder.ty(left))?))
    }

    fn struct_operand(&mut self, operands: &mut Operands) -> Option<Args> {
        match self.local(self.number(operands)?)? {
            Local::Struct(fields) => Some(fields),
            Local::Constant(ty, Constant::Undef | Constant::Zero) => {
                let fields = self.library.types.scalar_fields(ty)?;
                Some(fields.into_iter().map(|(_, ty)| self.builder.body.constant(ty, 0)).collect())
            }
            _ => None,
        }
    }

    fn block(&self, index: u64) -> Option<Block> {
        (index < self.builder.body.blocks.len() as u64).then(|| Block::new(index as usize))
    }

    fn record(&mut self, code: u64, operands: &mut Operands) -> Option<()> {
        let defined = match code {
            1 => {
                let count = operands.next().filter(|&count| count < self.library.bytes.len() as u64)?;
                (1..count).for_each(|_| _ = self.builder.new_block());
                None
            }
            10 | 11 | 15 => {
                self.terminator(code, operands)?;
                self.current += 1;
                self.block(self.current as u64).into_iter().for_each(|next| self.builder.switch_to(next));
                None
            }
            26 => Some(Local::Scalar(*self.struct_operand(operands)?.get(operands.next()? as usize)?)),
            27 => {
                let (mut fields, value) = (self.struct_operand(operands)?, self.typed_operand(operands)?);
                *fields.get_mut(operands.next()? as usize)? = value;
                Some(Local::Struct(fields))
            }
            34 => self.call(operands)?,
            44 => {
                let (address, value) = (self.typed_operand(operands)?, self.typed_operand(operands)?);
                self.builder.store(address, value, Access::aligned(stored_align(operands.next()?)));
                None
            }
            _ => Some(Local::Scalar(self.scalar_record(code, operands)?)),
        };
        self.locals.extend(defined);
        Some(())
    }

    fn scalar_record(&mut self, code: u64, operands: &mut Operands) -> Option<Value> {
        let types = &self.library.types;
        match code {
            2 => self.binary(operands),
            3 => self.cast(operands),
            16 => self.phi(operands),
            19 => Some(self.builder.slot(types.size(operands.next()?)?, stored_align(operands.nth(2)?))),
            20 => {
                let (address, ty) = (self.typed_operand(operands)?, types.scalar(operands.next()?)?);
                Some(self.builder.load(ty, address, Access::aligned(stored_align(operands.next()?))))
            }
            28 => {
                use Compare::*;
                const FLOATING: [Compare; 14] =
                    [FEq, FGt, FGe, FLt, FLe, FNe, Ordered, Unordered, FUEq, FUGt, FUGe, FULt, FULe, FUNe];
                const INTEGER: [Compare; 10] = [Eq, Ne, UGt, UGe, ULt, ULe, SGt, SGe, SLt, SLe];
                let ((left, right), predicate) = (self.operand_pair(operands)?, operands.next()? as usize);
                let op = FLOATING.get(predicate.wrapping_sub(1)).or(INTEGER.get(predicate.wrapping_sub(32)))?;
                Some(self.builder.compare(*op, left, right))
            }
            29 => {
                let ((if_true, if_false), condition) = (self.operand_pair(operands)?, self.typed_operand(operands)?);
                Some(self.builder.select(condition, if_true, if_false))
            }
            43 => {
                let (ty, mut parts) = (operands.nth(1)?, Args::new());
                while operands.len() > 0 {
                    parts.push(self.typed_operand(operands)?);
                }
                self.element_address(ty, &parts)
            }
            _ => None,
        }
    }

    fn binary(&mut self, operands: &mut Operands) -> Option<Value> {
        use Binary::*;
        let ((left, right), opcode) = (self.operand_pair(operands)?, operands.next()? as usize);
        let ty = self.builder.ty(left);
        if !ty.is_float() {
            let op = *[Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor].get(opcode)?;
            let is_nsw = matches!(op, Add | Sub | Mul) && operands.next().is_some_and(|flags| flags & 2 != 0);
            let value = self.builder.binary(op, left, right);
            self.builder.body[value].flags = Flags::NSW.only_if(is_nsw);
            return Some(value);
        }
        let op = (*[Some(FAdd), Some(FSub), Some(FMul), None, Some(FDiv)].get(opcode)?)?;
        if op == FSub && self.builder.body.as_const(left) == Some(1 << (ty.bits() - 1)) {
            return Some(self.builder.unary(Unary::FNeg, right));
        }
        Some(self.builder.binary(op, left, right))
    }

    fn cast(&mut self, operands: &mut Operands) -> Option<Value> {
        use Cast::*;
        const CASTS: [Cast; 9] = [
            Trunc,
            ZExt,
            SExt,
            FloatToUnsigned,
            FloatToSigned,
            UnsignedToFloat,
            SignedToFloat,
            FloatToFloat,
            FloatToFloat,
        ];
        let (value, to) = (self.typed_operand(operands)?, self.library.types.scalar(operands.next()?)?);
        Some(self.builder.cast(CASTS.get(operands.next()? as usize).copied().unwrap_or(Bits), value, to))
    }

    fn phi(&mut self, operands: &mut Operands) -> Option<Value> {
        let (ty, mut incoming) = (self.library.types.scalar(operands.next()?)?, Vec::new());
        while let Some(relative) = operands.next() {
            let value = self.scalar_of_type(self.next_number().wrapping_sub(types::signed(relative) as u64), ty)?;
            incoming.push((self.block(operands.next()?)?, value));
        }
        let phi = self.builder.inst(Op::Phi, ty, Flags::NONE, &[]);
        self.phis.push((self.builder.block(), phi, incoming));
        Some(phi)
    }

    fn element_address(&mut self, mut ty: TypeIndex, parts: &[Value]) -> Option<Value> {
        let (types, &[base, first, ref rest @ ..]) = (&self.library.types, parts) else { return None };
        let mut address = self.builder.index(base, first, true, types.size(ty)? as i64);
        for &index in rest {
            if let Some(fields) = types.fields(ty) {
                let &(offset, field) = fields.get(self.builder.body.as_const(index)? as usize)?;
                (address, ty) = (self.builder.offset(address, offset as i64), field);
            } else {
                ty = types.element(ty)?;
                address = self.builder.index(address, index, true, types.size(ty)? as i64);
            }
        }
        Some(address)
    }

    /// The addresses and types of the fields of a struct at `base`.
    fn field_places(&mut self, base: Value, ty: TypeIndex) -> Option<Vec<(Value, Type, Access)>> {
        let fields = self.library.types.scalar_fields(ty)?.into_iter();
        let place = |(offset, ty): (u64, Type)| {
            (self.builder.offset(base, offset as i64), ty, Access::aligned(Align::new(ty.size())))
        };
        Some(fields.map(place).collect())
    }

    fn terminator(&mut self, code: u64, operands: &mut Operands) -> Option<()> {
        let types = &self.library.types;
        let result = types.result_of(self.function_type)?;
        match (code, operands.len()) {
            (10, 0) => self.builder.ret(None),
            (10, _) if types.scalar(result).is_some() => {
                let value = self.typed_operand(operands)?;
                self.builder.ret(Some(value));
            }
            (10, _) => {
                let destination = self.builder.param(types.signature(self.function_type)?.params.len());
                let fields = self.struct_operand(operands)?;
                for (value, (address, _, access)) in fields.into_iter().zip(self.field_places(destination, result)?) {
                    self.builder.store(address, value, access);
                }
                self.builder.ret(None);
            }
            (11, 1) => self.builder.jump(self.block(operands.next()?)?),
            (11, _) => {
                let (if_true, if_false) = (self.block(operands.next()?)?, self.block(operands.next()?)?);
                let condition = self.operand(operands, Type::I1)?;
                self.builder.branch(condition, if_true, if_false);
            }
            _ => self.builder.unreachable(),
        }
        Some(())
    }

    /// The inner `None` is for a call without a result.
    fn call(&mut self, operands: &mut Operands) -> Option<Option<Local>> {
        const HAS_FAST_MATH_FLAGS: u64 = 1 << 17;
        let skipped = usize::from(operands.nth(1)? & HAS_FAST_MATH_FLAGS != 0);
        let (types, ty) = (&self.library.types, operands.nth(skipped)?);
        let (callee, signature, result) = (self.number(operands)?, types.signature(ty)?, types.result_of(ty)?);
        let name = self.entity(callee).map_or("", |entity| &entity.name);
        if name == "__nvvm_reflect" {
            let answer = self.reflect(self.number(operands)?)?;
            return Some(Some(Local::Scalar(self.builder.int(Type::I32, answer.into()))));
        }
        let params = signature.params.iter();
        let mut args: Args =
            params.map(|param| self.operand(operands, param.passing.value_type())).collect::<Option<_>>()?;
        let value = if let Some(Local::Constant(_, Constant::InlineAsm { text, outputs })) = self.local(callee) {
            return self.inline_asm(&text, outputs, result, &args).map(Some);
        } else if name.starts_with("llvm.") {
            intrinsic(&mut self.builder, self.module, name, &args)?
        } else if signature.returns_bytes() {
            let destination = self.builder.slot(types.size(result)?, types.align(result)?);
            args.push(destination);
            let callee = self.module.declare(Function::new(name, signature));
            self.builder.call(self.module, callee, &args);
            let places = self.field_places(destination, result)?.into_iter();
            return Some(Some(Local::Struct(
                places.map(|(address, ty, access)| self.builder.load(ty, address, access)).collect(),
            )));
        } else {
            let callee = self.module.declare(Function::new(name, signature));
            self.builder.call(self.module, callee, &args)
        };
        Some((types.scalar(result)? != Type::Void).then_some(Local::Scalar(value)))
    }

    /// The library's assembly only computes.
    fn inline_asm(&mut self, text: &str, outputs: usize, result: TypeIndex, args: &[Value]) -> Option<Local> {
        let template =
            text.replace('%', "%%").split("$$").map(|part| part.replace('$', "%")).collect::<Vec<_>>().join("$");
        let types = match outputs {
            1 => vec![self.library.types.scalar(result)?],
            _ => self.library.types.scalar_fields(result)?.into_iter().map(|(_, ty)| ty).collect(),
        };
        let asm = Asm::instruction(template, &types, args.len(), Effects::NONE);
        let results = self.builder.asm(self.module, asm, args);
        Some(if outputs == 1 { Local::Scalar(results[0]) } else { Local::Struct(results) })
    }

    fn reflect(&self, key: u64) -> Option<u32> {
        let Local::Constant(_, Constant::ElementAddress(_, parts)) = self.local(key)? else { return None };
        let key = types::text(self.library.data(self.entity(*parts.first()?)?)?);
        Some(match key.trim_end_matches('\0') {
            "__CUDA_FTZ" => self.target.float.flush_denormals.into(),
            "__CUDA_PREC_SQRT" => self.target.float.precise_sqrt.into(),
            "__CUDA_PREC_DIV" => self.target.float.precise_division.into(),
            "__CUDA_ARCH" => self.target.arch.sm * 10,
            _ => return None,
        })
    }
}
