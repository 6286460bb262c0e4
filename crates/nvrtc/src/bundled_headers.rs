//! The functions of later releases by which NVRTC unpacks its own copy of the toolkit's headers. warpcc has no copy, and
//! says so; `--use-bundled-headers` searches the toolkit itself.

#![allow(non_snake_case)]

use crate::api::{answer, bytes, write};
use crate::identity;
use crate::status::Status;
use std::ffi::{c_char, c_int, c_uint};
use std::ptr::{self, NonNull};

type Reason = Option<NonNull<*const c_char>>;

#[repr(C)]
#[derive(Default)]
struct Info {
    available: c_int,
    compressed_size: usize,
    uncompressed_size: usize,
    major: c_int,
    minor: c_int,
    file_count: c_uint,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcGetBundledHeadersInfo(info: Option<NonNull<Info>>, reason: Reason) -> Status {
    answer(|| unsafe {
        let (_, version) = (write(reason, ptr::null()), identity::version());
        write(info, Info { major: version.0 as c_int, minor: version.1 as c_int, ..Info::default() })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcInstallBundledHeaders(folder: *const c_char, _flags: c_uint, reason: Reason) -> Status {
    unsafe { nvrtcRemoveBundledHeaders(folder, reason) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcRemoveBundledHeaders(folder: *const c_char, reason: Reason) -> Status {
    answer(|| unsafe {
        _ = write(reason, c"warpcc bundles no headers; pass --use-bundled-headers, or -I with the toolkit's".as_ptr());
        bytes(folder).and(Err(Status::BuiltinOperationFailure))
    })
}
