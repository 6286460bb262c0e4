//! `printf`'s arguments against its format. The device reads each from a buffer by the size that the format gives it.

use super::checker::Checker;
use super::marks;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Integer(Type),
    Float(Type),
    Text,
    Pointer,
}

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, format: &'a Expr<'a>, arguments: &[&'a Expr<'a>]) {
    let Some(id) = text_of(c, format) else {
        if arguments.is_empty()
            && !c.is_instance
            && matches!(c.as_written(format).kind, ExprKind::Variable(id) if c.body.parameters.contains(&id))
        {
            flag!(
                c,
                VariableFormat,
                format,
                "a '%' in this text would be taken for a conversion; print it with \"%s\""
            );
        }
        return;
    };
    let units = c.tu.strings[id].units.iter().take_while(|&&unit| unit != 0);
    let text: String = units.map(|&unit| if unit < 0x80 { char::from(unit as u8) } else { '?' }).collect();
    if c.tu.strings[id].units.iter().skip(text.len()).any(|&unit| unit != 0) {
        flag!(c, IgnoredFormatPart, format, "the format ends at its first '\\0'");
    }
    let (mut rest, mut arguments) = (text.as_str(), arguments.iter().copied());
    while let Some(start) = rest.find('%') {
        let after_width = rest[start + 1..].trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #'.*".contains(c));
        let after_length = after_width.trim_start_matches(['h', 'l', 'L', 'j', 'z', 't', 'q']);
        let (length, letter) = (&after_width[..after_width.len() - after_length.len()], after_length.chars().next());
        let end = rest.len() - after_length.len() + usize::from(letter.is_some());
        let conversion: &'a str = c.tu.arena.alloc_str(&rest[start..end]);
        rest = &rest[end..];
        let wanted = match (letter, length) {
            (Some('%'), _) => continue,
            (Some('d' | 'i' | 'u' | 'o' | 'x' | 'X'), "" | "h" | "hh") | (Some('c'), _) => Wanted::Integer(Type::INT),
            (Some('d' | 'i' | 'u' | 'o' | 'x' | 'X'), "l") => Wanted::Integer(Type::LONG),
            (Some('d' | 'i' | 'u' | 'o' | 'x' | 'X'), _) => Wanted::Integer(Type::LONG_LONG),
            (Some('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A'), "L") => Wanted::Float(Type::LONG_DOUBLE),
            (Some('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A'), _) => Wanted::Float(Type::DOUBLE),
            (Some('s'), "") => Wanted::Text,
            (Some('p' | 'n' | 's'), _) => Wanted::Pointer,
            // The host's C library accepts these, and so does nvcc.
            (Some('$' | 'm' | 'C' | 'S' | 'b' | 'B' | 'I' | 'Z'), _) => return,
            (None, _) => {
                return flag!(c, UnfinishedConversion, format, "the format ends in a conversion; '%%' prints a '%'");
            }
            _ => return flag!(c, InvalidConversion, format, "'{}' in the format is no conversion", conversion),
        };
        if let Some(ignored) = ignored_flag(conversion) {
            flag!(
                c,
                IgnoredFormatPart,
                format,
                "the flag '{}' means nothing in the format's '{}'",
                ignored,
                conversion
            );
        }
        let stars = conversion.matches('*').map(|_| Wanted::Integer(Type::INT));
        for wanted in stars.chain([wanted]) {
            match arguments.next() {
                Some(&Expr { kind: ExprKind::VariadicArguments, .. }) => return,
                Some(argument) => check_argument(c, conversion, wanted, argument),
                None => return flag!(c, MissingArgument, format, "the format's '{}' has no argument", conversion),
            }
        }
    }
    if let Some(extra) = arguments.next() {
        flag!(c, ExtraArgument, extra, "the format has no conversion for this argument");
    }
}

/// A literal, or a `constexpr` pointer to one.
fn text_of<'a>(c: &mut Checker<'_, 'a>, format: &'a Expr<'a>) -> Option<cxx::StringId> {
    match c.as_written(format).kind {
        ExprKind::String(id) => Some(id),
        ExprKind::Variable(id) if c.tu.variables[id].flags.contains(cxx::VariableFlags::CONSTEXPR) => {
            match c.tu.fixed_value(id)? {
                Const::Address(&cxx::Address { base: cxx::AddressBase::String(id), offset: 0, .. }) => Some(id),
                _ => None,
            }
        }
        _ => None,
    }
}

/// A call of a function that is marked `format(printf, 1, 2)`.
pub(super) fn of_marked<'a>(c: &mut Checker<'_, 'a>, callee: FunctionId, arguments: &[&'a Expr<'a>]) {
    let Some(open) = marks::of_function(c.tu, callee, "format").and_then(|mark| mark.arguments) else { return };
    let word = |offset: Pos| c.tu.text(c.tu.token(open + offset).text);
    if let ("printf", Ok(format @ 1..), Ok(first @ 1..)) =
        (word(1).trim_matches('_'), word(3).parse::<usize>(), word(5).parse::<usize>())
        && let (Some(format), Some(rest)) = (arguments.get(format - 1), arguments.get(first - 1..))
    {
        check(c, format, rest);
    }
}

fn ignored_flag(conversion: &str) -> Option<&str> {
    let flags = &conversion[1..conversion.len() - conversion[1..].trim_start_matches(['-', '+', ' ', '#', '0']).len()];
    let is_ignored = |flag: &&str| match *flag {
        "+" | " " => conversion.ends_with(['u', 'o', 'x', 'X', 'c', 's', 'p']),
        "#" => conversion.ends_with(['d', 'i', 'u', 'c', 's', 'p']),
        "0" => conversion.ends_with(['c', 's', 'p']) || flags.contains('-'),
        _ => false,
    };
    flags.split_inclusive(|_| true).find(is_ignored)
}

fn check_argument<'a>(c: &mut Checker<'_, 'a>, conversion: &'a str, wanted: Wanted, argument: &'a Expr<'a>) {
    let (tu, ty) = (&*c.tu, argument.ty.unqualified());
    let is_address = tu.is_pointer(ty) || ty == Type::NULLPTR;
    let (fits, name) = match wanted {
        Wanted::Integer(wanted) => {
            let fits = (tu.int_format(ty).is_some() || is_address) && tu.size_of(ty).max(4) == tu.size_of(wanted);
            (fits, if tu.size_of(wanted) == 4 { "an integer of 32 bits" } else { "an integer of 64 bits" })
        }
        Wanted::Float(wanted) => (ty == wanted, if wanted == Type::DOUBLE { "a 'double'" } else { "a 'long double'" }),
        Wanted::Text => {
            let is_character = |ty: Type| tu.int_format(ty).is_some_and(|(bits, _)| bits == 8);
            (tu.pointee(ty).map_or(is_address, is_character), "a string")
        }
        Wanted::Pointer => (is_address || c.integer(argument) == Some(0), "a pointer"),
    };
    let written = c.as_written(argument).ty.unqualified();
    let meant = match ty {
        Type::LONG | Type::UNSIGNED_LONG if conversion.contains("ll") => Some("long long"),
        Type::LONG_LONG | Type::UNSIGNED_LONG_LONG if conversion.matches('l').count() == 1 => Some("long"),
        _ => None,
    };
    if let Some(meant) = meant.filter(|_| fits && !c.is_instance) {
        flag!(
            c,
            OtherIntegerType,
            argument,
            "the format's '{}' is for a '{}', and the argument is {}",
            conversion,
            meant,
            written
        );
    } else if !fits {
        flag!(
            c,
            ArgumentMismatch,
            argument,
            "the format's '{}' takes {}, but the argument is {}",
            conversion,
            name,
            written
        );
    }
}
