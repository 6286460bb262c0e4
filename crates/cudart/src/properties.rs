//! What the device says of itself: a Hopper GPU with few multiprocessors.

use emu::MULTIPROCESSORS;

use crate::error::{Error, Status};
use crate::ffi::Out;
use crate::{device, module, process};

pub mod limits {
    pub const THREADS_PER_BLOCK: u64 = 1024;
    pub const BLOCK: [u64; 3] = [1024, 1024, 64];
    pub const GRID: [u64; 3] = [i32::MAX as u64, 65535, 65535];
    pub const SHARED_PER_BLOCK: u64 = 48 << 10;
    pub const SHARED_PER_BLOCK_OPT_IN: u64 = 227 << 10;
    pub const SHARED_PER_MULTIPROCESSOR: u64 = 228 << 10;
    pub const RESERVED_SHARED: u64 = 1 << 10;
    pub const THREADS_PER_MULTIPROCESSOR: u64 = 2048;
    pub const BLOCKS_PER_MULTIPROCESSOR: u64 = 32;
    pub const TEXTURE_ALIGNMENT: u64 = 512;
    pub const TEXTURE_PITCH_ALIGNMENT: u64 = 32;
}

const NAME: &str = "warpcc CPU emulator";
/// Stand in the layout for members that have no attribute.
const TOTAL_MEMORY: u8 = 0;
const ZERO: u8 = 150;

/// The value of a `cudaDeviceAttr`. Features that are not listed are absent.
fn attribute(number: u8) -> u64 {
    use limits::*;
    match number {
        TOTAL_MEMORY => process::device().memory.usage().1,
        1 => THREADS_PER_BLOCK,
        2..=4 => BLOCK[usize::from(number) - 2],
        5..=7 => GRID[usize::from(number) - 5],
        8 => SHARED_PER_BLOCK,
        // Constant memory, and registers for a block and a multiprocessor.
        9 | 12 | 82 => 1 << 16,
        10 => 32,
        // The largest pitch.
        11 => i32::MAX as u64,
        // Clock rates in kHz.
        13 | 36 => 1_000_000,
        14 | 30 => TEXTURE_ALIGNMENT,
        16 => MULTIPROCESSORS.into(),
        // The memory bus's width, and the L2 cache.
        37 => 512,
        38 => 4 << 20,
        39 => THREADS_PER_MULTIPROCESSOR,
        // Copy engines, and the speed of single precision over double.
        40 | 87 => 2,
        51 => TEXTURE_PITCH_ALIGNMENT,
        75 => (module::architecture() / 10).into(),
        76 => (module::architecture() % 10).into(),
        81 => SHARED_PER_MULTIPROCESSOR,
        97 => SHARED_PER_BLOCK_OPT_IN,
        106 => BLOCKS_PER_MULTIPROCESSOR,
        111 => RESERVED_SHARED,
        // The largest sizes of textures and surfaces.
        21 | 22 | 56 | 70 => 1 << 17,
        23 | 57 => 1 << 16,
        27 | 28 | 42 | 45 | 46 | 49 | 52 | 53 | 55 | 61 | 63 | 64 | 66 | 67 | 73 | 74 | 77 => 1 << 15,
        24..=26 | 58..=60 => 1 << 14,
        47 | 48 => 1 << 13,
        29 | 43 | 62 | 65 => 2048,
        54 | 68 => 2046,
        69 => 1 << 28,
        71 => 65000,
        72 => (1 << 21) - 32,
        // Overlapping copies, mapped and registered host memory, concurrent kernels, unified addresses, priorities,
        // L1 caches, managed memory, preemption, cooperative launches and memory pools.
        15 | 19 | 31 | 41 | 78..=80 | 83 | 89..=91 | 95 | 99 | 115 => 1,
        _ => 0,
    }
}

/// The members of `cudaDeviceProp` from `totalGlobalMem` on, each as the attribute with its value.
const MEMBERS: &[u8] = &[
    TOTAL_MEMORY,
    8,
    12,
    10,
    11,
    1,
    2,
    3,
    4,
    5,
    6,
    7,
    13,
    9,
    75,
    76,
    14,
    51,
    15,
    16,
    17,
    18,
    19,
    20,
    21,
    77,
    69,
    22,
    23,
    73,
    74,
    70,
    71,
    72,
    45,
    46,
    24,
    25,
    26,
    47,
    48,
    49,
    52,
    42,
    43,
    27,
    28,
    29,
    53,
    54,
    55,
    56,
    57,
    58,
    59,
    60,
    61,
    62,
    63,
    64,
    65,
    66,
    67,
    68,
    30,
    31,
    32,
    33,
    34,
    50,
    35,
    40,
    41,
    36,
    37,
    38,
    108,
    39,
    78,
    79,
    80,
    81,
    82,
    83,
    84,
    85,
    86,
    87,
    88,
    89,
    90,
    91,
    95,
    96,
    97,
    100,
    101,
    106,
    109,
    111,
];
const ADDED_IN_12: &[u8] = &[99, 112, 113, 114, 115, 116, 117, 118, 119, 121, 125, 120];
const REMOVED_IN_13: &[u8] = &[13, 15, 17, 20, 69, 36, 87, 96];
/// The members that are a `size_t`.
const WIDE: &[u8] = &[TOTAL_MEMORY, 8, 11, 9, 14, 51, 30, 81, 97, 111];
/// The name and the identifiers come before the members.
const FIRST_MEMBER: usize = 288;
/// From release 12 on, the members at the end that are zero here.
const TRAILING: usize = 64;

fn properties(out: Out<u8>, ordinal: i32, release: i32) -> Status {
    device::check(ordinal)?;
    let added = ADDED_IN_12.iter().chain(&[ZERO; TRAILING]).filter(|_| release >= 12);
    let mut bytes = NAME.as_bytes().to_vec();
    bytes.resize(FIRST_MEMBER, 0);
    for &member in MEMBERS.iter().filter(|member| release < 13 || !REMOVED_IN_13.contains(member)).chain(added) {
        let size = if WIDE.contains(&member) { 8 } else { 4 };
        bytes.resize(bytes.len().next_multiple_of(size), 0);
        bytes.extend(&attribute(member).to_le_bytes()[..size]);
    }
    out.set_all(bytes)
}

api! {
    fn warpcc_device_properties(out: Out<u8>, ordinal: i32, release: i32) { properties(out, ordinal, release) }
    fn cudaGetDeviceProperties_v2(out: Out<u8>, ordinal: i32) { properties(out, ordinal, 12) }
    fn cudaDeviceGetAttribute(value: Out<i32>, number: i32, ordinal: i32) {
        device::check(ordinal)?;
        let number = u8::try_from(number).ok().filter(|number| (1..=ZERO).contains(number)).ok_or(Error::InvalidValue)?;
        value.set(attribute(number) as i32)
    }
}
