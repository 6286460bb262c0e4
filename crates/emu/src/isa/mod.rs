//! The meaning of each PTX instruction, one module for each family.

mod approximate;
mod atomic;
mod bits;
mod compare;
mod control;
mod convert;
mod copy;
mod float;
mod half;
mod integer;
mod library;
mod matrix;
mod mbarrier;
mod memory;
mod moves;
mod nested;
mod printf;
mod special;
mod surface;
mod sync;
mod texture;
mod video;
mod warp;

use ptx::{Family, Opcode, Type};

use crate::check::races::{Acquires, Manner};
use crate::code::{Decoded, Decoder, Undecodable};
use crate::exec::Flag;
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
    let is_float =
        d.instruction.modifiers.iter().filter_map(|name| Type::named(name)).any(|ty| Format::of(ty).is_some());
    match d.instruction.opcode.family() {
        Family::Arithmetic if is_float => float::decode(d),
        Family::Arithmetic | Family::Integer => integer::decode(d),
        Family::Float => float::decode(d),
        Family::Bits => bits::decode(d),
        Family::Comparison => compare::decode(d),
        Family::Conversion => convert::decode(d),
        Family::Move => moves::decode(d),
        Family::Video => video::decode(d),
        Family::Store | Family::Atomic if d.has("async") => copy::send(d),
        Family::Load => memory::load(d),
        Family::Store => memory::store(d),
        Family::Stack => memory::stack(d),
        Family::Atomic => atomic::decode(d),
        Family::Copy => copy::decode(d),
        Family::Control => control::decode(d),
        Family::Synchronisation => sync::decode(d),
        Family::Warp => warp::decode(d),
        Family::Matrix => matrix::decode(d),
        Family::Texture => texture::decode(d),
        Family::Surface => surface::decode(d),
        // Launches run one after the other, and there is no cache to have a policy for.
        Family::Hint if d.instruction.opcode == Opcode::Createpolicy => hint(d).and_then(|()| moves::set_zero(d)),
        Family::Hint => hint(d),
        Family::Other => Err(Undecodable::Form),
    }
}

pub fn can_poll_global_memory(instruction: &ptx::Instruction) -> bool {
    let ptx::Instruction { opcode, modifiers, .. } = instruction;
    let is_strong =
        *opcode == Opcode::Atom || *opcode == Opcode::Ld && ptx::is_strong(modifiers) || rereads_word(instruction);
    *opcode == Opcode::Nanosleep
        || is_strong && !modifiers.iter().any(|&modifier| matches!(modifier, "shared" | "shared::cta"))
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

/// Takes the modifiers of memory ordering. The access is strong if it has any, or is atomic.
///
/// CUDA's classic patterns put no fence after the read of a flag, so volatile reads and atomics that do not say otherwise
/// acquire as much as a GPU lets them. A release always needs its fence.
fn ordering(d: &mut Decoder) -> (Manner, Option<Flag>) {
    let scope = d.any_of(&["cta", "cluster", "gpu", "sys"]);
    d.any_of(&["mmio", "weak"]);
    let (semantics, opcode) =
        (d.any_of(&["volatile", "relaxed", "acquire", "release", "acq_rel"]), d.instruction.opcode);
    let manner = match scope {
        _ if semantics.is_none() && opcode.family() != Family::Atomic && !rereads_word(d.instruction) => {
            return (Manner::Plain, None);
        }
        Some("cta") => Manner::Block,
        Some("cluster") => Manner::Cluster,
        _ => Manner::Device,
    };
    let acquires = match semantics {
        Some("acquire" | "acq_rel") => Acquires::All,
        // `atomicAdd_block` and `atomicAdd_system` may be written in this way too.
        Some("relaxed") if opcode == Opcode::Atom && scope != Some("gpu") => Acquires::Nearby,
        Some("relaxed" | "release") => Acquires::AtNextFence,
        _ => Acquires::Nearby,
    };
    let swaps = d.instruction.modifiers.iter().any(|name| matches!(*name, "cas" | "exch"));
    let releases = matches!(semantics, Some("release" | "acq_rel"));
    (manner, Some(Flag { acquires, swaps, releases, is_system: scope == Some("sys") }))
}

/// Code from before PTX had a memory model polls a flag by loads that go past the cache. They count as volatile.
fn rereads_word(instruction: &ptx::Instruction) -> bool {
    let has = |names: &[&str]| instruction.modifiers.iter().any(|modifier| names.contains(modifier));
    instruction.opcode == Opcode::Ld
        && has(&["cg", "cv"])
        && has(&["u32", "s32", "b32", "u64", "s64", "b64"])
        && !has(&["v2", "v4", "v8", "nc"])
}

/// Where a swizzle over rows of some width puts a byte of shared memory. `base` is the row at which the pattern starts.
fn swizzled(address: u64, width: usize, base: u64) -> u64 {
    address ^ ((address >> 7).wrapping_sub(base) & (width as u64 / 16 - 1)) << 4
}
