//! Turns operands into rows. Each read and write is noted, for the check on uninitialised values.

use ptx::{Literal, Operand, Space, Type};

use super::decoder::{Decoded, Decoder, Undecodable};
use super::frame::{Home, LOCAL_BASE, SINK, TEMPORARIES};
use crate::fault::demangled;
use crate::memory::window;
use crate::program::Symbol;
use crate::registers::{Dst, LANES, Mask, Regs, Row, Src, first_lane, rows_of, spread, truth};
use crate::{isa, simd};

/// A destination, which may be wider than the instruction's type.
#[derive(Clone, Copy)]
pub struct Output {
    pub dst: Dst,
    pub ty: Type,
    pub wide: bool,
}

/// A generic address for each lane.
pub type Addresses = [u64; LANES];

#[derive(Clone, Copy)]
pub struct Address {
    low: Src,
    high: Src,
    offset: i64,
    /// The window of the instruction's state space, if it has one.
    window: Option<u32>,
}

impl Address {
    #[inline(always)]
    pub fn of_lanes(&self, regs: Regs) -> Addresses {
        let mut addresses = [0; LANES];
        let (keep, window) = self.window.map_or((!0, 0), |window| (u32::MAX.into(), window::address(window, 0)));
        for (lane, address) in addresses.iter_mut().enumerate() {
            let base = u64::from(regs.word(self.high, lane)) << 32 | u64::from(regs.word(self.low, lane));
            *address = base.wrapping_add_signed(self.offset) & keep | window;
        }
        addresses
    }

    pub fn may_be_global(&self) -> bool {
        self.window.is_none()
    }

    pub fn is_shared(&self) -> bool {
        self.window == Some(window::SHARED)
    }

    /// The lower word is all that a shared address has.
    #[inline(always)]
    pub fn lower_word(&self, regs: Regs, lane: usize) -> u32 {
        regs.word(self.low, lane).wrapping_add(self.offset as u32)
    }

    /// Lane 0's global address, if each active lane's is `step` bytes after the one before, as in most accesses.
    #[inline(always)]
    pub fn of_words(&self, regs: Regs, mask: Mask, step: u32) -> Option<u64> {
        let lane = first_lane(mask);
        let (low, high) = (regs.word(self.low, lane).checked_sub(step * lane as u32)?, regs.word(self.high, lane));
        low.checked_add(step * LANES as u32)?;
        // A plain loop, since a closure or a fold may stay a call, which would not use the wide vectors.
        let mut stray = 0;
        for lane in 0..LANES {
            let own = regs.word(self.low, lane) ^ (low + step * lane as u32) | regs.word(self.high, lane) ^ high;
            stray |= own & spread(mask, lane);
        }
        (stray == 0).then(|| (u64::from(high) << 32 | u64::from(low)).wrapping_add_signed(self.offset))
    }

    pub fn local(offset: u32) -> Address {
        let window = Some(window::LOCAL);
        Address { low: LOCAL_BASE.into(), high: Src::zero(), offset: offset.into(), window }
    }
}

/// What a name stands for as an address.
enum Base {
    Fixed(u64, Option<u32>),
    /// An offset in the frame's local memory.
    Local(u32),
    /// A shared address that depends on the kernel.
    Shared(Src),
}

impl<'d> Decoder<'d, '_> {
    pub fn operand(&self, index: usize) -> Decoded<&'d Operand<'static>> {
        self.instruction.operands.get(index).ok_or(Undecodable::Form)
    }

    /// The elements of a vector operand, or the operand alone.
    pub fn elements(&self, index: usize) -> Decoded<&'d [Operand<'static>]> {
        Ok(match self.operand(index)? {
            Operand::List(elements) => elements,
            single => std::slice::from_ref(single),
        })
    }

    /// The first operand's `a|p`, or `a` and a sink.
    pub fn result_pair(&self) -> Decoded<[&'d Operand<'static>; 2]> {
        Ok(match self.operand(0)? {
            Operand::Pair(pair) => pair.each_ref(),
            single => [single, &Operand::Sink],
        })
    }

    pub fn integer(&self, index: usize) -> Decoded<i64> {
        if let Operand::Literal(Literal::Integer(value)) = self.operand(index)? {
            Ok(*value)
        } else {
            Err(Undecodable::Form)
        }
    }

    pub fn reading(&mut self, src: Src, rows: u32) -> Src {
        self.reads.extend((0..rows).filter_map(|row| src.nth(row).register()));
        src
    }

    pub fn writing(&mut self, dst: Dst, rows: u32) -> Dst {
        self.writes.extend((0..rows).map(|row| dst.nth(row)));
        dst
    }

    pub fn constant(&mut self, bits: u64) -> Src {
        let program = self.function.program;
        let rows = || Src::constant(program.keep([Row::splat(bits as u32), Row::splat((bits >> 32) as u32)]));
        *self.function.constants.entry(bits).or_insert_with(rows)
    }

    /// Two rows that live until the end of the instruction.
    pub fn temporary(&mut self) -> Decoded<Dst> {
        self.temporary += 2;
        (self.temporary <= TEMPORARIES.end).then_some(Dst(self.temporary - 2)).ok_or(Undecodable::Form)
    }

    /// The first row of a register, and how many it has.
    pub fn register(&self, operand: &Operand) -> Option<(Dst, u32)> {
        let Operand::Register(index) = *operand else { return None };
        Some((self.function.frame.registers[index], rows_of(self.function.body.registers[index])))
    }

    pub fn is_used_elsewhere(&self, operand: &Operand<'static>) -> bool {
        let is_formal = self.function.body.formals.contains(operand);
        is_formal || matches!(*operand, Operand::Register(index) if self.function.frame.is_named_twice[index])
    }

    pub fn src(&mut self, index: usize, ty: Type) -> Decoded<Src> {
        self.source(self.operand(index)?, ty)
    }

    pub fn source(&mut self, operand: &Operand<'static>, ty: Type) -> Decoded<Src> {
        let src = self.value(operand, ty)?;
        Ok(self.reading(src, rows_of(ty)))
    }

    /// Like `source`, for a value that is only passed on, and so may be uninitialised.
    pub fn value(&mut self, operand: &Operand<'static>, ty: Type) -> Decoded<Src> {
        match operand {
            Operand::Register(_) => match self.register(operand) {
                Some((first, rows)) if rows >= rows_of(ty) => Ok(first.into()),
                _ => Err(Undecodable::Form),
            },
            _ if ty == Type::B128 => Err(Undecodable::Form),
            Operand::Literal(literal) if ty == Type::Pred => Ok(self.constant(truth(literal.bits_as(ty) != 0).into())),
            Operand::Literal(literal) => Ok(self.constant(literal.bits_as(ty))),
            Operand::List(single) if single.len() == 1 => self.value(&single[0], ty),
            Operand::Not(inner) => self.computed(inner, |value| !value),
            Operand::Offset(inner, offset) if self.register(inner).is_some() => {
                let offset = *offset;
                self.computed(inner, move |value| value.wrapping_add_signed(offset))
            }
            Operand::Symbol(name) if name.starts_with('%') => self.special(name, ""),
            Operand::Component(inner, component) => match **inner {
                Operand::Symbol(name) => self.special(name, component),
                _ => Err(Undecodable::Form),
            },
            _ => self.address_value(operand),
        }
    }

    fn computed(&mut self, register: &Operand, function: impl Fn(u64) -> u64 + Send + Sync + 'static) -> Decoded<Src> {
        let (first, rows) = self.register(register).ok_or(Undecodable::Form)?;
        self.derived(first.into(), rows, function)
    }

    fn derived(&mut self, from: Src, rows: u32, function: impl Fn(u64) -> u64 + Send + Sync + 'static) -> Decoded<Src> {
        self.beforehand(|decoder| {
            let result = decoder.temporary()?;
            let high = if rows > 1 { from.nth(1) } else { Src::zero() };
            decoder.reading(from, rows);
            decoder.writing(result, 2);
            let joined = move |low: u32, high: u32, ()| function(u64::from(high) << 32 | u64::from(low));
            decoder.pure(simd::map(result, [from, high, high], joined));
            Ok(result.into())
        })
    }

    fn special(&mut self, name: &str, component: &str) -> Decoded<Src> {
        self.beforehand(|decoder| {
            let result = decoder.temporary()?;
            isa::read_special(decoder, (result, 2), name, component).map(|()| result.into())
        })
    }

    pub fn home(&self, operand: &Operand<'static>) -> Decoded<Home> {
        match *operand {
            Operand::Variable(index) => Ok(self.function.frame.variables[index].clone()),
            Operand::Symbol(name) => match self.function.program.symbol(self.function.routine.module, name) {
                Some(symbol) => Ok(Home::Symbol(symbol)),
                None => Err(Undecodable::Because(format!(
                    "`{}` is not defined in the program's PTX, and the CPU run does not provide it",
                    demangled(name)
                ))),
            },
            _ => Err(Undecodable::Form),
        }
    }

    fn base(&mut self, operand: &Operand<'static>) -> Decoded<Base> {
        if let Operand::Literal(Literal::Integer(address)) = *operand {
            return Ok(Base::Fixed(address as u64, None));
        }
        Ok(match self.home(operand)? {
            Home::Local(offset) | Home::Rows { copy: Some(offset), .. } => Base::Local(offset),
            Home::Rows { .. } => return Err(Undecodable::Form),
            Home::KernelParameter(offset) => Base::Fixed(offset.into(), Some(window::PARAMETERS)),
            Home::Symbol(Symbol::Shared(variable)) => self.shared_base(variable)?,
            Home::Symbol(symbol) => {
                Base::Fixed(self.function.program.address(&symbol).map_err(Undecodable::Because)?, None)
            }
        })
    }

    fn shared_base(&mut self, variable: &'static ptx::Variable<'static>) -> Decoded<Base> {
        self.function.shared.push(variable);
        if self.function.routine.source.is_kernel {
            let address = self.function.routine.shared.address_of(variable).map_err(Undecodable::Because)?;
            return Ok(Base::Fixed(address.into(), Some(window::SHARED)));
        }
        self.beforehand(|decoder| {
            let result = decoder.temporary()?;
            decoder.writing(result, 1);
            decoder.effect(move |context, mask| {
                let address = context.shared_address(variable, mask)?;
                context.regs.write(result, mask, &Row::splat(address));
                Ok(())
            });
            Ok(Base::Shared(result.into()))
        })
    }

    /// The address of a variable or function in its own space.
    fn address_value(&mut self, operand: &Operand<'static>) -> Decoded<Src> {
        let (name, offset) = split_offset(operand);
        let (base, addend) = match self.base(name)? {
            Base::Fixed(address, _) => return Ok(self.constant(address.wrapping_add_signed(offset))),
            Base::Local(start) => (LOCAL_BASE.into(), offset.wrapping_add(start.into())),
            Base::Shared(address) => (address, offset),
        };
        self.derived(base, 1, move |base| base.wrapping_add_signed(addend))
    }

    /// The window through which generic addresses see a state space.
    pub fn window_of(&self, space: Space) -> Option<u32> {
        match space {
            Space::Shared => Some(window::SHARED),
            Space::Param if self.function.routine.source.is_kernel => Some(window::PARAMETERS),
            Space::Local | Space::Param => Some(window::LOCAL),
            _ => None,
        }
    }

    /// What stands in the brackets of an address operand, and its offset.
    pub fn bracketed(&self, index: usize) -> Decoded<(&'d Operand<'static>, i64)> {
        match self.operand(index)? {
            Operand::Address(parts) if parts.len() == 1 => Ok(split_offset(&parts[0])),
            _ => Err(Undecodable::Form),
        }
    }

    pub fn address(&mut self, index: usize, space: Option<Space>) -> Decoded<Address> {
        let (base, offset) = self.bracketed(index)?;
        self.address_from(base, offset, space)
    }

    pub fn address_from(&mut self, base: &Operand<'static>, offset: i64, space: Option<Space>) -> Decoded<Address> {
        let window = space.and_then(|space| self.window_of(space));
        if let Some((first, rows)) = self.register(base) {
            let rows = if window.is_some() { 1 } else { rows };
            let low = self.reading(first.into(), rows);
            return Ok(Address { low, high: if rows > 1 { low.nth(1) } else { Src::zero() }, offset, window });
        }
        Ok(match self.base(base)? {
            Base::Local(start) => Address { offset: offset.wrapping_add(start.into()), ..Address::local(0) },
            Base::Shared(low) => Address { low, high: Src::zero(), offset, window: Some(window::SHARED) },
            Base::Fixed(address, own) => {
                let offset = offset.wrapping_add_unsigned(address);
                Address { low: Src::zero(), high: Src::zero(), offset, window: window.or(own) }
            }
        })
    }

    pub fn dst(&mut self, index: usize, ty: Type) -> Decoded<Dst> {
        self.destination(self.operand(index)?, ty)
    }

    pub fn destination(&mut self, operand: &Operand<'static>, ty: Type) -> Decoded<Dst> {
        let (first, _) = self.target(operand, ty)?;
        Ok(self.writing(first, rows_of(ty)))
    }

    /// A destination register's first row and number of rows.
    pub fn target(&self, operand: &Operand<'static>, ty: Type) -> Decoded<(Dst, u32)> {
        match (operand, self.register(operand)) {
            (Operand::Sink, _) => Ok((SINK, rows_of(ty))),
            (Operand::List(single), _) if single.len() == 1 => self.target(&single[0], ty),
            (_, Some((first, rows))) if rows >= rows_of(ty) => Ok((first, rows)),
            _ => Err(Undecodable::Form),
        }
    }

    pub fn output(&mut self, operand: &Operand<'static>, ty: Type) -> Decoded<Output> {
        let (first, rows) = self.target(operand, ty)?;
        Ok(Output { dst: self.writing(first, rows.min(2)), ty, wide: rows > 1 })
    }
}

pub fn split_offset<'o>(operand: &'o Operand<'static>) -> (&'o Operand<'static>, i64) {
    match operand {
        Operand::Offset(base, offset) => (base, *offset),
        base => (base, 0),
    }
}
