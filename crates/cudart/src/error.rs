//! CUDA's error codes: the last one of each thread, and the sticky one that a faulting kernel leaves.

use std::cell::Cell;
use std::ffi::c_char;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

macro_rules! errors {
    ($($name:ident $code:literal $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(dead_code, reason = "a program may ask for the name of any")]
        #[allow(clippy::enum_variant_names, reason = "the names are CUDA's")]
        pub enum Error { $($name = $code,)* }

        const ERRORS: &[(Error, &str, &str)] =
            &[$((Error::$name, concat!("cudaError", stringify!($name), "\0"), concat!($text, "\0")),)*];
    };
}

errors! {
    InvalidValue 1 "invalid argument",
    MemoryAllocation 2 "out of memory",
    InitializationError 3 "initialization error",
    CudartUnloading 4 "driver shutting down",
    InvalidConfiguration 9 "invalid configuration argument",
    InvalidPitchValue 12 "invalid pitch argument",
    InvalidSymbol 13 "invalid device symbol",
    InvalidHostPointer 16 "invalid host pointer",
    InvalidDevicePointer 17 "invalid device pointer",
    InvalidTexture 18 "invalid texture reference",
    InvalidTextureBinding 19 "texture is not bound to a pointer",
    InvalidChannelDescriptor 20 "invalid channel descriptor",
    InvalidMemcpyDirection 21 "invalid copy direction for memcpy",
    InvalidFilterSetting 26 "linear filtering not supported for non-float type",
    InvalidNormSetting 27 "read as normalized float not supported for data type",
    InsufficientDriver 35 "CUDA driver version is insufficient for CUDA runtime version",
    InvalidSurface 37 "invalid surface symbol",
    MissingConfiguration 52 "__global__ function call is not configured",
    InvalidDeviceFunction 98 "invalid device function",
    NoDevice 100 "no CUDA-capable device is detected",
    InvalidDevice 101 "invalid device ordinal",
    NoKernelImageForDevice 209 "no kernel image is available for execution on the device",
    UnsupportedLimit 215 "limit is not supported on this architecture",
    PeerAccessUnsupported 217 "peer access is not supported between these two devices",
    InvalidPtx 218 "a PTX JIT compilation failed",
    InvalidResourceHandle 400 "invalid resource handle",
    IllegalState 401 "the operation cannot be performed in the present state",
    SymbolNotFound 500 "named symbol not found",
    NotReady 600 "device not ready",
    IllegalAddress 700 "an illegal memory access was encountered",
    LaunchOutOfResources 701 "too many resources requested for launch",
    LaunchTimeout 702 "the launch timed out and was terminated",
    PeerAccessAlreadyEnabled 704 "peer access is already enabled",
    PeerAccessNotEnabled 705 "peer access has not been enabled",
    Assert 710 "device-side assert triggered",
    HostMemoryAlreadyRegistered 712 "part or all of the requested memory range is already mapped",
    HostMemoryNotRegistered 713 "pointer does not correspond to a registered memory region",
    HardwareStackError 714 "hardware stack error",
    IllegalInstruction 715 "an illegal instruction was encountered",
    MisalignedAddress 716 "misaligned address",
    InvalidAddressSpace 717 "operation not supported on global/shared address space",
    InvalidPc 718 "invalid program counter",
    LaunchFailure 719 "unspecified launch failure",
    CooperativeLaunchTooLarge 720 "too many blocks in cooperative launch",
    NotPermitted 800 "operation not permitted",
    NotSupported 801 "operation not supported",
    StreamCaptureUnsupported 900 "operation not permitted when stream is capturing",
    StreamCaptureInvalidated 901 "operation failed due to a previous error during capture",
    StreamCaptureUnmatched 903 "the capture was not initiated in this stream",
    StreamCaptureUnjoined 904 "capturing stream has unjoined work",
    StreamCaptureImplicit 906 "operation would make the legacy stream depend on a capturing blocking stream",
    CapturedEvent 907 "operation not permitted on an event last recorded in a capturing stream",
    GraphExecUpdateFailure 910 "the graph update was not performed",
    Unknown 999 "unknown error",
}

pub type Status<T = ()> = Result<T, Error>;

thread_local! {
    static LAST: Cell<i32> = const { Cell::new(0) };
}

/// A kernel's fault that the program has not yet waited for.
static PENDING: AtomicI32 = AtomicI32::new(0);
static STICKY: AtomicI32 = AtomicI32::new(0);

pub fn call(body: impl FnOnce() -> Status) -> i32 {
    let code = body().map_or_else(|error| error as i32, |()| 0);
    if code != 0 && code != Error::NotReady as i32 {
        LAST.set(code);
    }
    code
}

pub fn require(condition: bool, otherwise: Error) -> Status {
    if condition { Ok(()) } else { Err(otherwise) }
}

pub fn raise(error: Error) {
    // The first fault stays.
    PENDING.compare_exchange(0, error as i32, SeqCst, SeqCst).unwrap_or(0);
}

pub fn has_faulted() -> bool {
    PENDING.load(SeqCst) != 0
}

/// Fails once the program has seen a kernel's fault.
pub fn usable() -> Status {
    find(STICKY.load(SeqCst)).map_or(Ok(()), |(error, ..)| Err(*error))
}

pub fn notice_fault() -> Status {
    STICKY.store(PENDING.load(SeqCst), SeqCst);
    usable()
}

pub fn forget_fault() {
    PENDING.store(0, SeqCst);
    STICKY.store(0, SeqCst);
    LAST.set(0);
}

fn find(code: i32) -> Option<&'static (Error, &'static str, &'static str)> {
    ERRORS.iter().find(|(error, ..)| *error as i32 == code)
}

const UNKNOWN: &str = "unrecognized error code\0";

#[unsafe(no_mangle)]
extern "C" fn cudaPeekAtLastError() -> i32 {
    LAST.get()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> i32 {
    LAST.replace(0)
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(code: i32) -> *const c_char {
    (if code == 0 { "cudaSuccess\0" } else { find(code).map_or(UNKNOWN, |(_, name, _)| name) }).as_ptr().cast()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(code: i32) -> *const c_char {
    (if code == 0 { "no error\0" } else { find(code).map_or(UNKNOWN, |(.., text)| text) }).as_ptr().cast()
}
