//! The builtins that relate members. [meta.member] Each becomes a comparison with the members for which it holds.

use super::Call;
use crate::class::fields;
use crate::conv::standard;
use crate::prelude::*;
use crate::traits::representation;
use crate::{expr, variable};
use cxx::CompareOp;

pub(super) fn is_first<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let (pointer, class) = operand(tu, call, 0)?;
    let mut first = Vec::new();
    class.map_or(Ok(()), |class| first_members(tu, class, &mut first))?;
    any_of(tu, call, &[pointer], first.into_iter().map(|field| vec![field]).collect())
}

pub(super) fn correspond<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let ((left, left_class), (right, right_class)) = (operand(tu, call, 0)?, operand(tu, call, 1)?);
    let mut pairs = Vec::new();
    if let Some(classes) = left_class.zip(right_class) {
        common_initial_sequence(tu, classes, &mut pairs)?;
    }
    any_of(tu, call, &[left, right], pairs)
}

/// With its class, if that is a union or has standard layout.
fn operand<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>, index: usize) -> Sem<(&'a Expr<'a>, Option<ClassId>)> {
    let pointer = call.value(tu, index)?;
    let TypeKind::MemberPointer { class, .. } = tu.kind(pointer.ty) else {
        return call.mismatch(tu, pointer, "a pointer to member");
    };
    let is_standard = tu.class_of(class).is_some_and(|class| tu.classes[class].is_union)
        || representation::is_standard_layout(tu, class)?;
    Ok((pointer, tu.class_of(class).filter(|_| is_standard)))
}

fn first_members(tu: &mut Tu, class: ClassId, found: &mut Vec<FieldId>) -> Sem<()> {
    let count = if tu.classes[class].is_union { usize::MAX } else { 1 };
    for &field in representation::data_members(tu, class)?.iter().take(count) {
        match fields::anonymous_class(tu, field) {
            Some(inner) if representation::is_standard_layout(tu, tu.classes[inner].ty)? => {
                first_members(tu, inner, found)?
            }
            Some(_) => {}
            None => found.push(field),
        }
    }
    Ok(())
}

fn common_initial_sequence(tu: &mut Tu, (left, right): (ClassId, ClassId), pairs: &mut Vec<Vec<FieldId>>) -> Sem<()> {
    if tu.classes[left].is_union || tu.classes[right].is_union {
        return Ok(());
    }
    for (&own, &other) in representation::data_members(tu, left)?.iter().zip(representation::data_members(tu, right)?) {
        let is_common = representation::correspond(tu, own, other)?;
        match fields::anonymous_class(tu, own).zip(fields::anonymous_class(tu, other)) {
            Some(inner) => common_initial_sequence(tu, inner, pairs)?,
            None if is_common => pairs.push(vec![own, other]),
            None => {}
        }
        if !is_common {
            break;
        }
    }
    Ok(())
}

/// Whether the pointers point to the members of one of the rows.
fn any_of<'a>(
    tu: &mut Tu<'a>,
    call: &Call<'_, 'a>,
    pointers: &[&'a Expr<'a>],
    rows: Vec<Vec<FieldId>>,
) -> Sem<&'a Expr<'a>> {
    let pos = call.pos;
    let held: Vec<_> =
        pointers.iter().map(|pointer| variable::local(tu, call.env, None, pointer.ty, pointer, pos)).collect();
    let mut any = tu.boolean(false, pos);
    for row in rows {
        let mut all = tu.boolean(true, pos);
        for (&variable, field) in held.iter().zip(row) {
            let given = tu.rvalue(tu.variable_expr(variable, pos));
            let member = expr::member::pointer_to_field(tu, field, pos).probe()?;
            let is_equal = match member {
                Some(member) if standard::classify(tu, member, given.ty)?.is_some() => {
                    let member = standard::apply(tu, None, member, given.ty)?;
                    tu.prvalue(ExprKind::Compare(CompareOp::Equal, given, member), Type::BOOL, pos)
                }
                _ => tu.boolean(false, pos),
            };
            all = tu.prvalue(ExprKind::And(all, is_equal), Type::BOOL, pos);
        }
        any = tu.prvalue(ExprKind::Or(any, all), Type::BOOL, pos);
    }
    Ok(held.into_iter().rfold(any, |rest, variable| tu.prvalue(ExprKind::Let(variable, rest), Type::BOOL, pos)))
}
