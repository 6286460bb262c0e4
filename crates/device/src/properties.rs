//! What a device says of itself: a Hopper GPU with few multiprocessors.

use std::sync::atomic::Ordering::Relaxed;

use emu::MULTIPROCESSORS;

use crate::error::{Error, Status, require};
use crate::machine::Machine;

pub mod limits {
    pub const THREADS_PER_BLOCK: u64 = 1024;
    pub const BLOCK: [u64; 3] = [1024, 1024, 64];
    pub const GRID: [u64; 3] = [i32::MAX as u64, 65535, 65535];
    pub const REGISTERS: u64 = 1 << 16;
    pub const SHARED_PER_BLOCK: u64 = 48 << 10;
    pub const SHARED_PER_BLOCK_OPT_IN: u64 = 227 << 10;
    pub const SHARED_PER_MULTIPROCESSOR: u64 = 228 << 10;
    pub const RESERVED_SHARED: u64 = 1 << 10;
    pub const THREADS_PER_MULTIPROCESSOR: u64 = 2048;
    pub const BLOCKS_PER_MULTIPROCESSOR: u64 = 32;
    pub const ACCESS_WINDOW: u64 = 128 << 20;
    pub const TEXTURE_ALIGNMENT: u64 = 512;
    pub const TEXTURE_PITCH_ALIGNMENT: u64 = 32;
    pub const LINEAR_TEXTURE: u64 = 1 << 28;
}

pub const NAME: &str = "warpcc CPU emulator";
/// Later than any runtime that the stand-in serves.
pub const DRIVER_VERSION: i32 = 13990;
const LAST_ATTRIBUTE: u32 = 160;

/// The value of a `cudaDeviceAttr`, which the driver numbers alike. Features that are not listed are absent.
pub fn attribute(machine: &Machine, device: usize, number: u32) -> Status<u64> {
    use limits::*;
    require((1..=LAST_ATTRIBUTE).contains(&number), Error::InvalidValue)?;
    Ok(match number {
        1 => THREADS_PER_BLOCK,
        2..=4 => BLOCK[number as usize - 2],
        5..=7 => GRID[number as usize - 5],
        8 => SHARED_PER_BLOCK,
        // Constant memory.
        9 => 1 << 16,
        12 | 82 => REGISTERS,
        10 => 32,
        // The largest pitch.
        11 => i32::MAX as u64,
        // Clock rates in kHz.
        13 | 36 => 1_000_000,
        14 | 30 => TEXTURE_ALIGNMENT,
        16 => MULTIPROCESSORS.into(),
        // The PCI bus.
        33 => device as u64,
        // The memory bus's width, the L2 cache, the part of it that can persist, and the largest window for that.
        37 => 512,
        38 => 4 << 20,
        108 => 2 << 20,
        109 => ACCESS_WINDOW,
        39 => THREADS_PER_MULTIPROCESSOR,
        // Copy engines, and the speed of single precision over double.
        40 | 87 => 2,
        51 => TEXTURE_PITCH_ALIGNMENT,
        75 => (machine.architecture.load(Relaxed) / 10).into(),
        76 => (machine.architecture.load(Relaxed) % 10).into(),
        81 => SHARED_PER_MULTIPROCESSOR,
        97 => SHARED_PER_BLOCK_OPT_IN,
        106 => BLOCKS_PER_MULTIPROCESSOR,
        111 => RESERVED_SHARED,
        // Domains of memory synchronisation.
        126 => 4,
        // The largest sizes of textures and surfaces.
        21 | 22 | 56 | 70 => 1 << 17,
        23 | 57 => 1 << 16,
        27 | 28 | 42 | 45 | 46 | 49 | 52 | 53 | 55 | 61 | 63 | 64 | 66 | 67 | 73 | 74 | 77 => 1 << 15,
        24..=26 | 58..=60 => 1 << 14,
        47 | 48 => 1 << 13,
        29 | 43 | 62 | 65 => 2048,
        54 | 68 => 2046,
        69 => LINEAR_TEXTURE,
        71 => 65000,
        72 => (1 << 21) - 32,
        // Overlapping copies, mapped and registered host memory, concurrent kernels, unified addresses, gathering,
        // priorities, L1 caches, managed memory, preemption and cooperative launches.
        15 | 19 | 31 | 41 | 44 | 78..=80 | 83 | 89..=91 | 95 | 99 | 113 => 1,
        // Memory pools on the device and the host, clusters, waits for values, tensor maps and virtual memory.
        115 | 142 | 144 | 120 | 122 | 123 | 127 | 102 => 1,
        _ => 0,
    })
}

pub fn uuid(device: usize) -> [u8; 16] {
    let mut bytes = *b"warpcc-cpu-run-\0";
    bytes[15] = device as u8;
    bytes
}

pub fn bus_address(device: usize) -> String {
    format!("0000:{device:02X}:00.0")
}

/// Reads `[DOMAIN:]BUS:SLOT[.FUNCTION]`.
pub fn device_at(machine: &Machine, address: &str) -> Status<usize> {
    let numbers = address.split('.').take(1).flat_map(|head| head.split(':')).map(|it| i32::from_str_radix(it, 16));
    match numbers.collect::<Result<Vec<_>, _>>().as_deref() {
        Ok(&[0, bus, 0] | &[bus, 0]) => machine.device(bus),
        Ok([_, _] | [_, _, _]) => Err(Error::InvalidDevice),
        _ => Err(Error::InvalidValue),
    }
}
