//! The meaning of each PTX instruction, one module for each family.

mod atomic;
mod bits;
mod compare;
mod control;
mod convert;
mod copy;
mod float;
mod integer;
mod library;
mod matrix;
mod memory;
mod moves;
mod printf;
mod special;
mod surface;
mod sync;
mod texture;
mod video;
mod warp;

use ptx::Type;

use crate::code::{Decoded, Decoder, Undecodable};
use crate::float::Format;
pub use memory::spill;
pub use special::read as read_special;

/// Evaluates an expression with `T` as the Rust type of a PTX integer type.
macro_rules! with_integer {
    ($ty:expr, $T:ident => $body:expr) => {
        match $ty {
            ptx::Type::U16 | ptx::Type::B16 => {
                type $T = u16;
                $body
            }
            ptx::Type::U32 | ptx::Type::B32 => {
                type $T = u32;
                $body
            }
            ptx::Type::U64 | ptx::Type::B64 => {
                type $T = u64;
                $body
            }
            ptx::Type::S16 => {
                type $T = i16;
                $body
            }
            ptx::Type::S32 => {
                type $T = i32;
                $body
            }
            ptx::Type::S64 => {
                type $T = i64;
                $body
            }
            _ => Err(crate::code::Undecodable::Form),
        }
    };
}

/// Evaluates an expression with `T` as the word that holds a type, for operations that ignore its meaning.
macro_rules! with_word {
    ($ty:expr, $T:ident => $body:expr) => {
        match $ty.bits() {
            ..=32 => {
                type $T = u32;
                $body
            }
            64 => {
                type $T = u64;
                $body
            }
            _ => Err(crate::code::Undecodable::Form),
        }
    };
}

use {with_integer, with_word};

pub fn decode(d: &mut Decoder) -> Decoded {
    let opcode = d.instruction.opcode;
    let is_float =
        d.instruction.modifiers.iter().filter_map(|name| Type::named(name)).any(|ty| Format::of(ty).is_some());
    match opcode {
        "add" | "sub" | "mul" | "mad" | "div" | "abs" | "neg" | "min" | "max" if is_float => float::decode(d),
        "fma" | "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" | "copysign" => float::decode(d),
        "add" | "sub" | "mul" | "mad" | "div" | "abs" | "neg" | "min" | "max" | "rem" => integer::decode(d),
        "addc" | "subc" | "madc" | "mul24" | "mad24" | "sad" | "dp4a" | "dp2a" => integer::decode(d),
        "and" | "or" | "xor" | "not" | "cnot" | "lop3" | "shl" | "shr" | "shf" | "prmt" | "bfe" | "bfi" => {
            bits::decode(d)
        }
        "popc" | "clz" | "brev" | "bfind" | "fns" | "bmsk" | "szext" => bits::decode(d),
        "setp" | "set" | "selp" | "slct" | "testp" => compare::decode(d),
        "cvt" => convert::decode(d),
        "mov" | "cvta" | "isspacep" => moves::decode(d),
        "ld" | "ldu" => memory::load(d),
        "st" => memory::store(d),
        "alloca" | "stacksave" | "stackrestore" => memory::stack(d),
        "atom" | "red" => atomic::decode(d),
        "cp" => copy::decode(d),
        "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "brkpt" => control::decode(d),
        "bar" | "barrier" | "mbarrier" | "membar" | "fence" | "nanosleep" => sync::decode(d),
        "shfl" | "vote" | "match" | "redux" | "activemask" | "elect" => warp::decode(d),
        "mma" | "wmma" | "ldmatrix" | "stmatrix" | "movmatrix" => matrix::decode(d),
        "tex" | "tld4" | "txq" => texture::decode(d),
        "suld" | "sust" | "suq" => surface::decode(d),
        "prefetch" | "prefetchu" | "applypriority" | "discard" | "pmevent" | "setmaxnreg" | "griddepcontrol" => hint(d),
        // Launches run one after the other, and there is no cache to have a policy for.
        "createpolicy" => hint(d).and_then(|()| moves::set_zero(d)),
        _ if opcode.starts_with('v') => video::decode(d),
        _ => Err(Undecodable::Form),
    }
}

pub fn can_poll_global_memory(instruction: &ptx::Instruction) -> bool {
    let has = |names: &[&str]| instruction.modifiers.iter().any(|modifier| names.contains(modifier));
    let is_strong =
        instruction.opcode == "atom" || (instruction.opcode == "ld" && has(&["volatile", "relaxed", "acquire"]));
    is_strong && !has(&["shared", "shared::cta"])
}

/// An instruction that changes timing alone.
fn hint(d: &mut Decoder) -> Decoded {
    while d.take(Some).is_some() {}
    Ok(())
}

/// Takes the modifiers that only steer caches.
fn cache_hints(d: &mut Decoder) {
    let is_hint = |name: &str| {
        ["ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc"].contains(&name)
            || name.starts_with("L1::")
            || name.starts_with("L2::")
    };
    while d.take(|name| is_hint(name).then_some(())).is_some() {}
}

/// Takes the modifiers of memory ordering, and returns whether they make an access strong. The emulator gives every
/// strong access the widest scope.
fn ordering(d: &mut Decoder) -> bool {
    d.any_of(&["cta", "cluster", "gpu", "sys"]);
    d.any_of(&["mmio", "weak"]);
    d.any_of(&["volatile", "relaxed", "acquire", "release", "acq_rel"]).is_some()
}
