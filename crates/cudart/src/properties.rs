//! What a device says of itself, in the layouts of each release.

use std::ffi::c_char;

use device::properties::{self, NAME, attribute, limits};
use device::{Call, Error, Status, require};

use crate::ffi::{Out, text};

/// Stand in the layout for members that have no attribute.
const TOTAL_MEMORY: u8 = 0;
const ZERO: u8 = 150;
const NAME_BYTES: usize = 256;

/// The members of `cudaDeviceProp` from `totalGlobalMem` on, each as the attribute with its value.
#[rustfmt::skip]
const MEMBERS: &[u8] = &[
    TOTAL_MEMORY, 8, 12, 10, 11, 1, 2, 3, 4, 5, 6, 7, 13, 9, 75, 76, 14, 51, 15, 16, 17, 18, 19, 20, 21, 77, 69, 22,
    23, 73, 74, 70, 71, 72, 45, 46, 24, 25, 26, 47, 48, 49, 52, 42, 43, 27, 28, 29, 53, 54, 55, 56, 57, 58, 59, 60,
    61, 62, 63, 64, 65, 66, 67, 68, 30, 31, 32, 33, 34, 50, 35, 40, 41, 36, 37, 38, 108, 39, 78, 79, 80, 81, 82, 83,
    84, 85, 86, 87, 88, 89, 90, 91, 95, 96, 97, 100, 101, 106, 109, 111,
];
const ADDED_IN_12: &[u8] = &[99, 112, 113, 114, 115, 116, 117, 118, 119, 121, 125, 120];
const REMOVED_IN_13: &[u8] = &[13, 15, 17, 20, 69, 36, 87, 96];
/// The members that are a `size_t`.
const WIDE: &[u8] = &[TOTAL_MEMORY, 8, 11, 9, 14, 51, 30, 81, 97, 111];
/// The name and the identifiers come before the members.
const FIRST_MEMBER: usize = 288;
/// From release 12 on, the members at the end that are zero here.
const TRAILING: usize = 64;

fn total_memory(call: Call) -> u64 {
    call.machine.emulator.memory.usage().1
}

fn describe(call: Call, out: Out<u8>, ordinal: i32, release: i32) -> Status {
    let device = call.machine.device(ordinal)?;
    let added = ADDED_IN_12.iter().chain(&[ZERO; TRAILING]).filter(|_| release >= 12);
    let mut bytes = NAME.as_bytes().to_vec();
    bytes.resize(NAME_BYTES, 0);
    bytes.extend(properties::uuid(device));
    bytes.resize(FIRST_MEMBER, 0);
    for &member in MEMBERS.iter().filter(|member| release < 13 || !REMOVED_IN_13.contains(member)).chain(added) {
        let size = if WIDE.contains(&member) { 8 } else { 4 };
        let value =
            if member == TOTAL_MEMORY { total_memory(call) } else { attribute(call.machine, device, member.into())? };
        bytes.resize(bytes.len().next_multiple_of(size), 0);
        bytes.extend(&value.to_le_bytes()[..size]);
    }
    out.set_all(bytes)
}

fn number(call: Call, ordinal: i32, which: u32) -> Status<i32> {
    Ok(attribute(call.machine, call.machine.device(ordinal)?, which)? as i32)
}

api! { ALL, call;
    fn cudaGetDeviceProperties_v1(out: Out<u8>, ordinal: i32) { describe(call, out, ordinal, 11) }
    /// Only its own name leads to this form.
    fn cudaGetDeviceProperties_v2 @ 99999(out: Out<u8>, ordinal: i32) { describe(call, out, ordinal, 12) }
    fn cudaGetDeviceProperties_v3 @ 13000(out: Out<u8>, ordinal: i32) { describe(call, out, ordinal, 13) }
    fn cudaDeviceGetAttribute | cuDeviceGetAttribute(value: Out<i32>, which: u32, ordinal: i32) {
        value.set(number(call, ordinal, which)?)
    }
    fn cuDeviceComputeCapability(major: Out<i32>, minor: Out<i32>, ordinal: i32) {
        major.set(number(call, ordinal, 75)?).and(minor.set(number(call, ordinal, 76)?))
    }
    fn cuDeviceGetName(name: Out<u8>, room: i32, ordinal: i32) {
        call.machine.device(ordinal).and_then(|_| name.set_text(NAME, room))
    }
    fn cuDeviceGetUuid | cuDeviceGetUuid_v2(uuid: Out<[u8; 16]>, ordinal: i32) {
        uuid.set(properties::uuid(call.machine.device(ordinal)?))
    }
    fn cuDeviceTotalMem_v2(bytes: Out<u64>, ordinal: i32) {
        call.machine.device(ordinal).and_then(|_| bytes.set(total_memory(call)))
    }
    fn cudaDeviceGetPCIBusId | cuDeviceGetPCIBusId(out: Out<u8>, room: i32, ordinal: i32) {
        let address = properties::bus_address(call.machine.device(ordinal)?);
        out.set_text(&address, room).and(require(room as usize > address.len(), Error::InvalidValue))
    }
    fn cudaDeviceGetByPCIBusId | cuDeviceGetByPCIBusId(ordinal: Out<i32>, address: *const c_char) {
        ordinal.set(properties::device_at(call.machine, &text(address)?)? as i32)
    }
    fn cudaDeviceGetTexture1DLinearMaxWidth | cuDeviceGetTexture1DLinearMaxWidth(width: Out<u64>) {
        width.set(limits::LINEAR_TEXTURE)
    }
}
