//! `ld`, `st` and the stack.

use ptx::{Opcode, Operand, Space, Type};

use super::convert::Extension;
use super::moves::{Field, copy_rows};
use super::{cache_hints, ordering};
use crate::code::{Action, Address, Decoded, Decoder, Flow, Home, Undecodable};
use crate::exec::Shape;
use crate::fault::FaultKind;
use crate::registers::{ALL, Dst, Row, Src, first_lane, lanes, rows_of, truth};
use crate::simd;

/// The type and shape of an access, and the operands that hold its data.
fn describe<'d>(d: &mut Decoder<'d, '_>, data: usize) -> Decoded<(Type, Shape, &'d [Operand<'static>])> {
    cache_hints(d);
    let (manner, flag) = ordering(d);
    let (space, count, ty, elements) = (d.space(), d.vector(), d.ty()?, d.elements(data)?);
    let shape = Shape::new(ty.bytes(), count, space).filter(|_| elements.len() == count).ok_or(Undecodable::Form)?;
    d.flow = Flow::Moves;
    Ok((ty, Shape { manner, flag, ..shape }, elements))
}

/// The parameter that an address names, and the offset in it.
fn parameter(d: &Decoder, index: usize, shape: Shape) -> Decoded<Option<(Home, u32)>> {
    let (base, offset) = d.bracketed(index)?;
    if shape.space != Some(Space::Param) || !matches!(base, Operand::Variable(_)) {
        return Ok(None);
    }
    Ok(Some((d.home(base)?, u32::try_from(offset).map_err(|_| Undecodable::Form)?)))
}

/// The fields of a call's parameter that the pieces of an access lie in.
fn fields(ty: Type, shape: Shape, offset: u32, rows: u32) -> Decoded<Vec<Field>> {
    let piece = ty.bytes().min(4);
    if !offset.is_multiple_of(piece) || u64::from(offset) + u64::from(piece) * shape.pieces as u64 > 4 * u64::from(rows)
    {
        return Err(Undecodable::Because("an access to a parameter is misaligned or out of its bounds".to_owned()));
    }
    Ok((0..shape.pieces as u32).map(|index| Field::at(8 * (offset + index * piece), 8 * piece)).collect())
}

pub fn load(d: &mut Decoder) -> Decoded {
    let (ty, shape, elements) = describe(d, 0)?;
    let targets = elements.iter().map(|element| d.target(element, ty)).collect::<Decoded<Vec<_>>>()?;
    let rows: Vec<Dst> =
        targets.iter().flat_map(|&(first, _)| (0..rows_of(ty)).map(move |row| first.nth(row))).collect();
    match parameter(d, 1, shape)? {
        Some((Home::Rows { first, count, .. }, offset)) => {
            fields(ty, shape, offset, count)?
                .iter()
                .zip(rows)
                .for_each(|(field, dst)| field.extract(d, dst, first.into()));
        }
        Some((Home::KernelParameter(start), offset)) => {
            load_kernel_parameter(d, start as usize + offset as usize, ty.bytes().min(4) as usize, rows);
        }
        _ => {
            let address = d.address(1, shape.space)?;
            load_rows(d, address, shape, rows);
        }
    }
    for (dst, rows) in targets {
        widen(d, dst, ty, rows);
    }
    Ok(())
}

fn load_rows(d: &mut Decoder, address: Address, shape: Shape, rows: Vec<Dst>) {
    rows.iter().for_each(|&row| _ = d.writing(row, 1));
    let (first_row, all_rows) = (rows[0], rows.clone());
    let general = simd::effect(
        #[inline(always)]
        move |context, mask| {
            context.load(&address.of_lanes(context.regs), mask, shape)?;
            for (piece, &dst) in rows.iter().enumerate() {
                context.deliver(piece, dst, mask);
            }
            Ok(())
        },
    );
    d.emit(Action::Effect(if shape.is_plain_word() && address.may_be_global() {
        simd::effect(
            #[inline(always)]
            move |context, mask| match context.load_global_words(&address, first_row, mask, shape) {
                true => Ok(()),
                false => general(context, mask),
            },
        )
    } else if shape.piece == 4 && shape.flag.is_none() && address.is_shared() {
        simd::effect(
            #[inline(always)]
            move |context, mask| match context.load_shared_words(&address, &all_rows, mask, shape) {
                true => Ok(()),
                false => general(context, mask),
            },
        )
    } else {
        general
    }));
}

fn load_kernel_parameter(d: &mut Decoder, start: usize, piece: usize, rows: Vec<Dst>) {
    rows.iter().for_each(|&row| _ = d.writing(row, 1));
    d.emit(Action::Effect(simd::effect(
        #[inline(always)]
        move |context, mask| {
            let Some(bytes) = context.grid.launch.parameters.get(start..start + piece * rows.len()) else {
                return Err(context.fault(FaultKind::IllegalAddress, mask, "out-of-bounds read of a parameter"));
            };
            for (index, &dst) in rows.iter().enumerate() {
                let word = match bytes[index * piece..][..piece] {
                    [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
                    ref narrow => narrow.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)),
                };
                context.regs.write(dst, mask, &Row::splat(word));
            }
            Ok(())
        },
    )));
}

/// Extends a loaded value, which is zero-extended within its row, to the whole of its register.
pub fn widen(d: &mut Decoder, dst: Dst, ty: Type, rows: u32) {
    let (extension, src) = (Extension::of(ty), Src::from(dst));
    if ty.is_signed() && ty.bits() < 32 {
        d.reading(src, 1);
        d.writing(dst, 1);
        d.pure(simd::map(dst, [src; 3], move |word, (), ()| extension.apply(word)));
    }
    if rows == 2 && ty.bits() <= 32 {
        let (sign, high) = (truth(ty.is_signed()), d.writing(dst.nth(1), 1));
        d.reading(src, 1);
        d.pure(simd::map(high, [src; 3], move |word: i32, (), ()| (word >> 31) as u32 & sign));
    }
}

pub fn store(d: &mut Decoder) -> Decoded {
    let (ty, shape, elements) = describe(d, 1)?;
    let mut rows = Vec::new();
    for element in elements {
        let first = d.value(element, ty)?;
        rows.extend((0..rows_of(ty)).map(|row| first.nth(row)));
    }
    if let Some((Home::Rows { first, count, .. }, offset)) = parameter(d, 0, shape)? {
        for (field, src) in fields(ty, shape, offset, count)?.into_iter().zip(rows) {
            match ty.bits() {
                ..32 => field.insert(d, first, src, true),
                _ => copy_rows(d, first.nth(field.row), src, 1),
            }
        }
        return Ok(());
    }
    let address = d.address(0, shape.space)?;
    store_rows(d, address, shape, rows);
    Ok(())
}

fn store_rows(d: &mut Decoder, address: Address, shape: Shape, rows: Vec<Src>) {
    let first_row = rows[0];
    let general = simd::effect(
        #[inline(always)]
        move |context, mask| {
            context.stage(&rows, mask, shape);
            context.store(&address.of_lanes(context.regs), mask, shape)
        },
    );
    if !shape.is_plain_word() || !(address.may_be_global() || address.is_shared()) {
        return d.emit(Action::Effect(general));
    }
    d.emit(Action::Effect(simd::effect(
        #[inline(always)]
        move |context, mask| match mask == ALL && context.store_words(&address, first_row) {
            true => Ok(()),
            false => general(context, mask),
        },
    )));
}

/// Copies a parameter from its rows to the frame's local memory.
pub fn spill(d: &mut Decoder, first: Dst, rows: u32, offset: u32) -> Decoded {
    let shape = Shape::new(4, 1, Some(Space::Local)).ok_or(Undecodable::Form)?;
    (0..rows).for_each(|row| store_rows(d, Address::local(offset + 4 * row), shape, vec![first.nth(row).into()]));
    Ok(())
}

/// `alloca`, `stacksave` and `stackrestore`. The lanes of a call share its layout, so each gets the largest size.
pub fn stack(d: &mut Decoder) -> Decoded {
    let (opcode, ty) = (d.instruction.opcode, d.ty()?);
    if opcode == Opcode::Stackrestore {
        let saved = d.src(0, ty)?;
        d.effect(move |context, mask| {
            context.restore_stack(mask, context.regs.word(saved, first_lane(mask)));
            Ok(())
        });
        return Ok(());
    }
    let size = (opcode == Opcode::Alloca).then(|| d.src(1, ty)).transpose()?;
    let align = d.integer(2).ok().and_then(|align| u32::try_from(align).ok()).unwrap_or(8);
    let output = d.output(d.operand(0)?, ty)?;
    d.effect(move |context, mask| {
        let regs = context.regs;
        let value = match size.and_then(|size| lanes(mask).map(|lane| regs.typed(size, ty, lane)).max()) {
            Some(size) => context.allocate_on_stack(mask, size, align)?,
            None => context.frame.local_end(),
        };
        lanes(mask).for_each(|lane| output.set(regs, lane, value.into()));
        Ok(())
    });
    Ok(())
}
