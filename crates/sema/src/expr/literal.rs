//! The types of literals [lex.literal], and calls to literal operators [lex.ext].

use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::template::{self, Written};
use parse::literal::{self, Encoding, Number, Text};

fn spelling<'a>(tu: &Tu<'a>, pos: Pos) -> &'a str {
    tu.text(tu.token(pos).text)
}

fn decoded<T>(tu: &mut Tu, result: Result<T, String>, pos: Pos) -> Sem<T> {
    result.map_err(|message| Fail::Fatal(problem!(tu, pos, "{}", &*tu.arena.alloc_str(&message))))
}

pub(crate) fn number<'a>(tu: &mut Tu<'a>, env: Env, pos: Pos) -> Sem<&'a Expr<'a>> {
    let token = spelling(tu, pos);
    if let (1..=9, Ok(value)) = (token.len(), token.parse::<u32>())
        && (value == 0 || !token.starts_with('0'))
    {
        return Ok(tu.int(value.into(), Type::INT, pos));
    }
    let number = decoded(tu, literal::number(token), pos)?;
    let (Number::Integer { suffix, .. } | Number::Float { suffix, .. }) = &number;
    if let Some(value) = typed(tu, &number, &suffix.to_ascii_lowercase(), pos)? {
        return Ok(value);
    }
    if let Some(overloads) = literal_operators(tu, env, suffix, pos)? {
        return numeric_call(tu, env, overloads, &number, &token[..token.len() - suffix.len()], pos);
    }
    // GNU's imaginary numbers.
    let real = suffix.to_ascii_lowercase().replacen(['i', 'j'], "", 1);
    let Some(part) = typed(tu, &number, &real, pos)? else { return unknown_suffix(tu, suffix, pos) };
    let (ty, parts) = (tu.intern_type(TypeKind::Complex(part.ty)), [tu.prvalue(ExprKind::Zero, part.ty, pos), part]);
    Ok(tu.prvalue(ExprKind::Aggregate(tu.list(&parts)), ty, pos))
}

/// `None` if the language does not know the suffix.
fn typed<'a>(tu: &mut Tu<'a>, number: &Number, suffix: &str, pos: Pos) -> Sem<Option<&'a Expr<'a>>> {
    let digits = match *number {
        Number::Integer { value, decimal, .. } => return integer(tu, value, decimal, suffix, pos),
        Number::Float { ref digits, .. } => digits,
    };
    let ty = match suffix {
        "" | "d" | "f64" | "f32x" => Type::DOUBLE,
        "f" | "f32" => Type::FLOAT,
        "l" | "w" | "f64x" => Type::LONG_DOUBLE,
        "f16" => Type::HALF,
        "bf16" => Type::BFLOAT,
        "q" | "f128" => Type::QUAD,
        _ => return Ok(None),
    };
    match tu.parse_float(digits, ty) {
        Some(bits) => Ok(Some(tu.constant_expr(Const::Float(bits), ty, pos))),
        None => fatal!(tu, pos, "'{}' is not a number", spelling(tu, pos)),
    }
}

fn integer<'a>(tu: &mut Tu<'a>, value: u128, decimal: bool, suffix: &str, pos: Pos) -> Sem<Option<&'a Expr<'a>>> {
    const RANKS: [[Type; 2]; 4] = [
        [Type::INT, Type::UNSIGNED_INT],
        [Type::LONG, Type::UNSIGNED_LONG],
        [Type::LONG_LONG, Type::UNSIGNED_LONG_LONG],
        [Type::INT128, Type::UNSIGNED_INT128],
    ];
    let size = suffix.strip_prefix('u').or(suffix.strip_suffix('u'));
    if let Some(types) = sized_types(size.unwrap_or(suffix)).filter(|_| tu.target.host.is_microsofts()) {
        let ty = types[usize::from(size.is_some())];
        return Ok(Some(tu.int(tu.wrap(value as i128, ty), ty, pos)));
    }
    let least = match size.unwrap_or(suffix) {
        "" => 0,
        "z" if tu.ptrdiff_type() == Type::LONG => 1,
        "l" => 1,
        "ll" | "z" => 2,
        _ => return Ok(None),
    };
    let Ok(value) = u64::try_from(value).map(i128::from) else {
        return fatal!(tu, pos, "'{}' is too large for any integer type", spelling(tu, pos));
    };
    let signs = if size.is_some() { 1..2 } else { 0..2 - usize::from(decimal) };
    let ty = RANKS[least..].iter().flat_map(|rank| &rank[signs.clone()]).find(|&&ty| tu.wrap(value, ty) == value);
    Ok(ty.map(|&ty| tu.int(value, ty, pos)))
}

/// Microsoft's suffixes, which cut the value to fit.
fn sized_types(suffix: &str) -> Option<[Type; 2]> {
    Some(match suffix {
        "i8" => [Type::CHAR, Type::UNSIGNED_CHAR],
        "i16" => [Type::SHORT, Type::UNSIGNED_SHORT],
        "i32" => [Type::INT, Type::UNSIGNED_INT],
        "i64" => [Type::LONG_LONG, Type::UNSIGNED_LONG_LONG],
        _ => return None,
    })
}

fn unit_type(tu: &Tu, encoding: Encoding) -> Type {
    match encoding {
        Encoding::Utf8 if tu.since(Dialect::Cxx20) => Type::CHAR8,
        Encoding::Plain | Encoding::Utf8 => Type::CHAR,
        Encoding::Wide => Type::WCHAR,
        Encoding::Utf16 => Type::CHAR16,
        Encoding::Utf32 => Type::CHAR32,
    }
}

pub(crate) fn character<'a>(tu: &mut Tu<'a>, env: Env, pos: Pos) -> Sem<&'a Expr<'a>> {
    let Text { encoding, units, suffix } = decoded(tu, literal::character(spelling(tu, pos), &tu.target.host), pos)?;
    let ty = if units.len() > 1 && encoding == Encoding::Plain { Type::INT } else { unit_type(tu, encoding) };
    let shift = if encoding == Encoding::Plain { 8 } else { 32 };
    let value = units.iter().fold(0, |value, &unit| value << shift | i128::from(unit));
    let value = tu.int(tu.wrap(value, ty), ty, pos);
    if suffix.is_empty() {
        return Ok(value);
    }
    let Some(operators) = literal_operators(tu, env, &suffix, pos)? else { return unknown_suffix(tu, &suffix, pos) };
    call(tu, env, operators, None, &[value.into()])
}

fn joined(tu: &mut Tu, span: ast::Span, host: target::HostAbi) -> Sem<Text> {
    let text = literal::string(span.range().map(|pos| spelling(tu, pos)), &host);
    decoded(tu, text, span.start)
}

fn array<'a>(tu: &mut Tu<'a>, units: &[u32], unit: Type, pos: Pos) -> &'a Expr<'a> {
    let ty = tu.array_of(unit.with(Qualifiers::CONST), Some(units.len() as u64 + 1));
    let string = cxx::StringLiteral { units: tu.list(units), ty };
    // Programs count on equal literals being one object, as they are with every compiler.
    let id = *tu.literals.entry((string.units, ty)).or_insert_with(|| tu.program.strings.push(string));
    tu.lvalue(ExprKind::String(id), ty, pos)
}

pub(crate) fn plain_string<'a>(tu: &mut Tu<'a>, text: &str, pos: Pos) -> &'a Expr<'a> {
    let encoded = tu.target.host.charsets.narrow.and_then(|charset| charset.encode(text).ok());
    let units: Vec<_> = encoded.as_deref().unwrap_or(text.as_bytes()).iter().map(|&byte| byte.into()).collect();
    array(tu, &units, Type::CHAR, pos)
}

/// The text of adjacent string literals, for `asm` and messages.
pub(crate) fn text<'a>(tu: &mut Tu<'a>, span: ast::Span) -> Sem<&'a str> {
    let bytes: Vec<u8> = joined(tu, span, target::HostAbi::X86_64_GCC)?.units.iter().map(|&unit| unit as u8).collect();
    Ok(tu.arena.alloc_str(&String::from_utf8_lossy(&bytes)))
}

pub(crate) fn string<'a>(tu: &mut Tu<'a>, env: Env, span: ast::Span) -> Sem<&'a Expr<'a>> {
    let (Text { encoding, units, suffix }, pos) = (joined(tu, span, tu.target.host)?, span.start);
    let unit = unit_type(tu, encoding);
    let string = array(tu, &units, unit, pos);
    if suffix.is_empty() {
        return Ok(string);
    }
    let Some(operators) = literal_operators(tu, env, &suffix, pos)? else { return unknown_suffix(tu, &suffix, pos) };
    let has_plain = operators.overloads.iter().any(|overload| matches!(overload.callable, Callable::Function(function) if tu.signature_of(function).parameters.len() == 2));
    for overload in operators.overloads {
        let Callable::Template(template) = overload.callable else { continue };
        let explicit = match template::parameters(tu, template)? {
            [only] if !only.is_pack => vec![Written::Value(string.into())],
            // GNU's `template <class C, C...>`.
            [_, _] if !has_plain => {
                std::iter::once(Written::Arg(Arg::Type(unit))).chain(characters(tu, &units, unit)).collect()
            }
            _ => continue,
        };
        return call(tu, env, operators, Some(&explicit), &[]);
    }
    call(tu, env, operators, None, &[string.into(), tu.int(units.len() as i128, tu.size_type(), pos).into()])
}

fn characters<'a>(tu: &mut Tu<'a>, units: &[u32], ty: Type) -> Vec<Written<'a>> {
    units.iter().map(|&unit| Written::Arg(tu.int_arg(tu.wrap(unit.into(), ty), ty))).collect()
}

fn literal_operators<'a>(tu: &mut Tu<'a>, env: Env, suffix: &str, pos: Pos) -> Sem<Option<OverloadSet<'a>>> {
    let name = tu.intern(&format!("operator\"\"{suffix}"));
    Ok(match lookup::unqualified(tu, env.scope, name, pos, Want::Any)? {
        Some(Entity::Functions(overloads)) => {
            Some(OverloadSet { is_qualified: true, ..OverloadSet::new(name, overloads, pos) })
        }
        _ => None,
    })
}

fn unknown_suffix<T>(tu: &mut Tu, suffix: &str, pos: Pos) -> Sem<T> {
    fail!(tu, pos, "no literal operator is declared for the suffix {}", tu.intern(suffix))
}

fn call<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operators: OverloadSet<'a>,
    explicit: Option<&[Written<'a>]>,
    arguments: &[Operand<'a>],
) -> Sem<&'a Expr<'a>> {
    let callee = tu.alloc(OverloadSet { explicit: explicit.map(|explicit| tu.list(explicit)), ..operators });
    super::call::call(tu, env, Operand::Overloads(callee), arguments, operators.pos)
}

/// Passes the value if an operator takes it, or else the characters.
fn numeric_call<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operators: OverloadSet<'a>,
    number: &Number,
    digits: &str,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let takes = |tu: &Tu, wanted: &dyn Fn(Type) -> bool| {
        operators.overloads.iter().any(|overload| {
            matches!(overload.callable, Callable::Function(function) if matches!(tu.signature_of(function).parameters, &[only] if wanted(only)))
        })
    };
    let (ty, suffix) = if matches!(number, Number::Integer { .. }) {
        (Type::UNSIGNED_LONG_LONG, "ull")
    } else {
        (Type::LONG_DOUBLE, "l")
    };
    if takes(tu, &|parameter| parameter == ty)
        && let Some(value) = typed(tu, number, suffix, pos)?
    {
        let called = call(tu, env, operators, None, &[value.into()])?;
        // Device code has no `long double` to pass.
        let folded =
            if tu.is_floating(ty) && !called.is_glvalue() { crate::consteval::try_evaluate(tu, called)? } else { None };
        return Ok(folded.map_or(called, |folded| tu.constant_expr(folded, called.ty, pos)));
    }
    if takes(tu, &|parameter| tu.is_pointer(parameter)) {
        let raw = plain_string(tu, digits, pos);
        return call(tu, env, operators, None, &[raw.into()]);
    }
    let explicit = characters(tu, &digits.bytes().map(u32::from).collect::<Vec<_>>(), Type::CHAR);
    call(tu, env, operators, Some(&explicit), &[])
}
