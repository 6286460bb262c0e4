//! The built-in operators as candidates [over.built]. Only those that the operands could convert to are made.

use super::{Candidate, Set};
use crate::conv::{self, Allow, Route, Sequence, arithmetic, rank};
use crate::prelude::*;

const PROMOTED_TYPES: [Type; 9] = [
    Type::INT,
    Type::UNSIGNED_INT,
    Type::LONG,
    Type::UNSIGNED_LONG,
    Type::LONG_LONG,
    Type::UNSIGNED_LONG_LONG,
    Type::FLOAT,
    Type::DOUBLE,
    Type::LONG_DOUBLE,
];
const INTEGRAL_COUNT: usize = 6;

/// An operand, and the types that it has or converts to. References are kept.
struct Source<'a> {
    value: &'a Expr<'a>,
    types: SmallVec<[Type; 4]>,
    has_template: bool,
}

impl<'a> Source<'a> {
    fn new(tu: &mut Tu<'a>, value: &'a Expr<'a>) -> Sem<Self> {
        let (types, has_template) = match tu.is_class(value.ty) {
            true => conv::user::targets(tu, value)?,
            false => (smallvec::smallvec![tu.declared_type(value)], false),
        };
        Ok(Source { value, types, has_template })
    }

    fn values(&self, tu: &mut Tu, suits: fn(&Tu, Type) -> bool) -> SmallVec<[Type; 4]> {
        let decayed: SmallVec<[Type; 4]> = self
            .types
            .iter()
            .map(|&ty| {
                let object = tu.non_reference(ty);
                tu.decayed(object)
            })
            .collect();
        decayed.into_iter().filter(|&ty| suits(tu, ty)).collect()
    }

    fn lvalues(&self, tu: &Tu) -> SmallVec<[Type; 4]> {
        let is_modifiable = |&ty: &Type| matches!(tu.kind(ty), TypeKind::LvalueReference(object) if tu.is_scalar(object) && !object.is_const());
        self.types.iter().copied().filter(is_modifiable).collect()
    }

    /// The promoted type that it converts to best. The candidates are all pairs, so each operand chooses alone.
    fn number(&self, tu: &mut Tu<'a>, env: Env, is_integral: bool) -> Sem<Option<(Type, Sequence)>> {
        let numbers = self.values(tu, arithmetic::is_number);
        let own: SmallVec<[Type; 1]> = numbers.iter().map(|&ty| arithmetic::promoted(tu, ty)).collect();
        let types = match own[..] {
            [] if !self.has_template => return Ok(None),
            [only] if !self.has_template && (!is_integral || tu.is_integral(only)) => &own[..],
            _ => &PROMOTED_TYPES[..if is_integral { INTEGRAL_COUNT } else { PROMOTED_TYPES.len() }],
        };
        let mut ways = Vec::new();
        for &ty in types {
            ways.extend(conv::implicit(tu, env, self.value.into(), ty, Allow::USER)?.map(|sequence| (ty, sequence)));
        }
        let best = super::best(&ways, |a, b| Ok(rank::compare(tu, &a.1, &b.1)))?.copied();
        Ok(best.or(ways.first().map(|&(ty, _)| (ty, Sequence::of(Route::Ambiguous, ty)))))
    }
}

fn is_object_pointer(tu: &Tu, ty: Type) -> bool {
    tu.pointee(ty).is_some_and(|pointee| !tu.is_function(pointee) && !pointee.is_void())
}

fn is_comparable(tu: &Tu, ty: Type) -> bool {
    matches!(tu.kind(ty), TypeKind::Pointer(_) | TypeKind::MemberPointer { .. } | TypeKind::Enum(_) | TypeKind::Nullptr)
}

struct Maker<'s, 'a> {
    set: &'s mut Set,
    env: Env,
    sources: SmallVec<[Source<'a>; 2]>,
}

impl<'a> Maker<'_, 'a> {
    fn push(&mut self, ways: &[(Type, Sequence)]) {
        let operands = [0, 1].map(|index| ways.get(index).map_or(Type::VOID, |way| way.0));
        if self.set.viable.iter().all(|known| known.function.is_some() || known.operands != operands) {
            self.set
                .viable
                .push(Candidate { operands, ..Candidate::new(None, ways.iter().map(|way| way.1).collect()) });
        }
    }

    fn add(&mut self, tu: &mut Tu<'a>, types: [Type; 2], allow: Allow) -> Sem<()> {
        let mut ways: SmallVec<[_; 2]> = SmallVec::new();
        for (source, ty) in self.sources.iter().zip(types) {
            let Some(sequence) = conv::implicit(tu, self.env, source.value.into(), ty, allow)? else { return Ok(()) };
            ways.push((ty, sequence));
        }
        self.push(&ways);
        Ok(())
    }

    fn add_arithmetic(&mut self, tu: &mut Tu<'a>, is_integral: bool) -> Sem<()> {
        // As in g++ and clang, conversion templates alone suggest no type.
        if self.sources.iter().all(|source| source.values(tu, arithmetic::is_number).is_empty()) {
            return Ok(());
        }
        let ways = self.sources.iter().map(|source| source.number(tu, self.env, is_integral));
        if let Some(ways) = ways.collect::<Sem<Option<SmallVec<[_; 2]>>>>()? {
            self.push(&ways);
        }
        Ok(())
    }

    /// With the type of the operand at `index`, and for the other operand `other`, or else the same type.
    fn add_each(
        &mut self,
        tu: &mut Tu<'a>,
        index: usize,
        suits: fn(&Tu, Type) -> bool,
        other: Option<Type>,
    ) -> Sem<()> {
        for ty in self.sources[index].values(tu, suits) {
            let mut types = [other.unwrap_or(ty); 2];
            types[index] = ty;
            self.add(tu, types, Allow::USER)?;
        }
        Ok(())
    }

    /// For two pointers that differ in what their pointees' qualifiers are.
    fn add_combined_pointers(&mut self, tu: &mut Tu<'a>) -> Sem<()> {
        let [left, right] = [0, 1].map(|index| self.sources[index].values(tu, |tu, ty| tu.is_pointer(ty)));
        for (&first, &second) in left.iter().flat_map(|first| right.iter().map(move |second| (first, second))) {
            if let Some((own, other)) = tu
                .pointee(first)
                .zip(tu.pointee(second))
                .filter(|&(own, other)| own != other && own.unqualified() == other.unqualified())
            {
                let combined = tu.pointer_to(own.with(other.qualifiers()));
                self.add(tu, [combined; 2], Allow::USER)?;
            }
        }
        Ok(())
    }

    fn add_modifying(&mut self, tu: &mut Tu<'a>, is_integral: bool) -> Sem<()> {
        for target in self.sources[0].lvalues(tu) {
            let amount = match self.sources.get(1) {
                Some(source) if !tu.is_pointer(tu.non_reference(target)) => source.number(tu, self.env, is_integral)?,
                _ => Some((tu.ptrdiff_type(), Sequence::ANY)),
            };
            match amount.filter(|_| tu.enum_of(tu.non_reference(target)).is_none()) {
                Some((ty, _)) => self.add(tu, [target, ty], Allow::USER)?,
                None => continue,
            }
        }
        Ok(())
    }
}

/// `operator` is the punctuator. A postfix operator's `int` is among the operands.
pub(super) fn add<'a>(tu: &mut Tu<'a>, env: Env, set: &mut Set, operator: Name, operands: &[Operand<'a>]) -> Sem<()> {
    let Some(values) = operands.iter().map(|operand| operand.as_expr()).collect::<Option<SmallVec<[_; 2]>>>() else {
        return Ok(());
    };
    let sources = values.into_iter().map(|value| Source::new(tu, value)).collect::<Sem<_>>()?;
    let (mut maker, is_binary) = (Maker { set, env, sources }, operands.len() == 2);
    match operator {
        sym::BANG | sym::AMP_AMP | sym::PIPE_PIPE => maker.add(tu, [Type::BOOL; 2], Allow::EXPLICIT),
        sym::STAR if !is_binary => maker.add_each(tu, 0, |tu, ty| tu.is_pointer(ty), None),
        sym::AMP if !is_binary => Ok(()),
        sym::ARROW_STAR => maker.sources[1]
            .values(tu, |tu, ty| tu.is_member_pointer(ty))
            .into_iter()
            .try_for_each(|member| maker.add_each(tu, 0, is_object_pointer, Some(member))),
        sym::PLUS | sym::MINUS | sym::L_BRACKET => {
            if operator != sym::L_BRACKET {
                maker.add_arithmetic(tu, false)?;
            }
            match (operator, is_binary) {
                (sym::PLUS, false) => maker.add_each(tu, 0, |tu, ty| tu.is_pointer(ty), None),
                (_, false) => Ok(()),
                _ => {
                    maker.add_each(tu, 0, is_object_pointer, Some(tu.ptrdiff_type()))?;
                    if operator == sym::MINUS {
                        maker.add_combined_pointers(tu)?;
                    }
                    let (first, other) = if operator == sym::MINUS { (0, None) } else { (1, Some(tu.ptrdiff_type())) };
                    (first..2).try_for_each(|index| maker.add_each(tu, index, is_object_pointer, other))
                }
            }
        }
        sym::STAR | sym::SLASH => maker.add_arithmetic(tu, false),
        sym::PERCENT | sym::AMP | sym::PIPE | sym::CARET | sym::SHL | sym::SHR | sym::TILDE => {
            maker.add_arithmetic(tu, true)
        }
        sym::EQ | sym::NE | sym::LT | sym::GT | sym::LE | sym::GE | sym::SPACESHIP | sym::QUESTION => {
            maker.add_arithmetic(tu, false)?;
            maker.add_combined_pointers(tu)?;
            (0..2).try_for_each(|index| maker.add_each(tu, index, is_comparable, None))
        }
        sym::PLUS_PLUS
        | sym::MINUS_MINUS
        | sym::PLUS_ASSIGN
        | sym::MINUS_ASSIGN
        | sym::STAR_ASSIGN
        | sym::SLASH_ASSIGN => maker.add_modifying(tu, false),
        sym::PERCENT_ASSIGN
        | sym::AMP_ASSIGN
        | sym::PIPE_ASSIGN
        | sym::CARET_ASSIGN
        | sym::SHL_ASSIGN
        | sym::SHR_ASSIGN => maker.add_modifying(tu, true),
        _ => Ok(()),
    }
}
