//! Reading attributes.

use crate::prelude::*;
use crate::template::{self, Written};
use crate::{expr, layout, parsing};

/// What a bare `__attribute__((aligned))` asks for.
const LARGEST_ALIGNMENT: u64 = 16;

pub(crate) fn find<'t>(
    tu: &Tu,
    attributes: impl IntoIterator<Item = &'t ast::Attribute>,
    name: &str,
) -> Option<&'t ast::Attribute> {
    attributes.into_iter().find(|attribute| tu.text(attribute.name) == name)
}

fn arguments<'a>(tu: &mut Tu<'a>, env: Env, attribute: &ast::Attribute) -> Sem<&'a [Written<'a>]> {
    let Some(open) = attribute.arguments else { return Ok(&[]) };
    let arguments = parsing::arguments(tu, env.scope, open)?;
    template::arguments::written(tu, env, arguments)
}

fn integer<'a>(tu: &mut Tu<'a>, env: Env, argument: Written<'a>, pos: Pos) -> Sem<i128> {
    match argument {
        Written::Arg(Arg::Value(_, value)) if let Const::Int(int) = tu.constant(value) => Ok(int),
        Written::Value(operand) => expr::integer_value(tu, env, operand),
        _ => fail!(tu, pos, "the attribute's argument is not an integer constant"),
    }
}

pub(crate) fn integers(tu: &mut Tu, env: Env, attribute: &ast::Attribute) -> Sem<Vec<i128>> {
    if let ("block_size", Some(open)) = (tu.text(attribute.name), attribute.arguments) {
        return triples(tu, env, open);
    }
    arguments(tu, env, attribute)?.iter().map(|&argument| integer(tu, env, argument, attribute.pos)).collect()
}

/// The numbers of `((x, y, z), (x, y, z))`.
fn triples(tu: &mut Tu, env: Env, open: Pos) -> Sem<Vec<i128>> {
    let (mut all, mut pos) = (Vec::new(), open + 1);
    while pos < tu.tokens.partners[open as usize] {
        let triple = ast::Attribute { name: sym::EMPTY, pos, arguments: Some(pos) };
        let numbers = if tu.token(pos).text == sym::L_PAREN { integers(tu, env, &triple)? } else { Vec::new() };
        if numbers.len() != 3 {
            return fail!(tu, pos, "expected three sizes in parentheses");
        }
        all.extend(numbers);
        pos = tu.tokens.partners[pos as usize] + 2;
    }
    Ok(all)
}

/// The strictest that `alignas` and `aligned` ask for.
pub(crate) fn alignment<'t>(
    tu: &mut Tu,
    env: Env,
    attributes: impl IntoIterator<Item = &'t ast::Attribute>,
) -> Sem<Option<u64>> {
    let mut strictest = None;
    for attribute in attributes {
        if attribute.name != sym::ALIGNAS && tu.text(attribute.name) != "aligned" {
            continue;
        }
        if attribute.arguments.is_none() {
            strictest = strictest.max(Some(LARGEST_ALIGNMENT));
        }
        for &argument in arguments(tu, env, attribute)? {
            let bytes = match argument.as_type(tu) {
                Some(ty) => layout::size_and_align(tu, tu.non_reference(ty), attribute.pos)?.1,
                None => integer(tu, env, argument, attribute.pos)? as u64,
            };
            if bytes != 0 && !bytes.is_power_of_two() {
                return fail!(tu, attribute.pos, "the alignment {} is not a power of two", bytes);
            }
            strictest = strictest.max(Some(bytes).filter(|&bytes| bytes != 0));
        }
    }
    Ok(strictest)
}

/// Applies `vector_size` and `mode`, which change the type that they are on.
pub(crate) fn adjusted_type<'t>(
    tu: &mut Tu,
    env: Env,
    mut ty: Type,
    attributes: impl IntoIterator<Item = &'t ast::Attribute>,
) -> Sem<Type> {
    for attribute in attributes {
        match (tu.text(attribute.name), attribute.arguments) {
            ("vector_size", Some(_)) if tu.is_arithmetic(ty) => {
                let bytes = integers(tu, env, attribute)?.first().map_or(0, |&bytes| bytes as u64);
                let length = bytes / layout::size_and_align(tu, ty, attribute.pos)?.0;
                if !length.is_power_of_two() || length > 1 << 16 {
                    return over_limit!(
                        tu,
                        attribute.pos,
                        "a vector's length is a power of two, up to a limit of 65536"
                    );
                }
                ty = tu.intern_type(TypeKind::Vector(ty.unqualified(), length as u32)).with(ty.qualifiers());
            }
            ("__ptr32", _) => {
                return unsupported!(tu, attribute.pos, "pointers of 32 bits are not supported in device code");
            }
            ("mode", Some(open)) => ty = with_mode(tu, ty, open + 1)?.with(ty.qualifiers()),
            _ => {}
        }
    }
    Ok(ty)
}

fn with_mode(tu: &mut Tu, ty: Type, mode: Pos) -> Sem<Type> {
    let name = tu.token(mode).text;
    let (signed, unsigned) = match tu.text(name).trim_matches('_') {
        "QI" | "byte" => (Type::SIGNED_CHAR, Type::UNSIGNED_CHAR),
        "HI" => (Type::SHORT, Type::UNSIGNED_SHORT),
        "SI" => (Type::INT, Type::UNSIGNED_INT),
        "DI" | "word" | "pointer" => (tu.ptrdiff_type(), tu.size_type()),
        "TI" => (Type::INT128, Type::UNSIGNED_INT128),
        "HF" => return Ok(Type::HALF),
        "SF" => return Ok(Type::FLOAT),
        "DF" => return Ok(Type::DOUBLE),
        _ => return unsupported!(tu, mode, "the machine mode {} is not supported", name),
    };
    Ok(if tu.int_format(ty).is_some_and(|(_, is_signed)| is_signed) { signed } else { unsigned })
}
