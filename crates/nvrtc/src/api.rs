//! The functions of `nvrtc.h`. Their pointers are valid as that header asks, or null.

#![allow(non_snake_case)]

use crate::compile::{self, Results};
use crate::identity;
use crate::status::{self, Status};
use compiler::run_time::{self, Text};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering};

type Callback = unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int;

pub struct Program {
    input: run_time::Program,
    callback: Option<(Callback, *mut c_void)>,
    is_compiled: bool,
    results: Results,
}

/// Null is `None`.
type Handle<'a> = Option<&'a mut Program>;
type Shared<'a> = Option<&'a Program>;
type Out<T> = Option<NonNull<T>>;

/// No panic leaves this.
pub fn answer(work: impl FnOnce() -> Result<(), Status>) -> Status {
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    outcome.unwrap_or(Err(Status::InternalError)).err().unwrap_or(Status::Success)
}

/// # Safety
/// `place` is valid for writing.
pub unsafe fn write<T>(place: Out<T>, value: T) -> Result<(), Status> {
    place.map(|place| unsafe { place.write(value) }).ok_or(Status::InvalidInput)
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn bytes<'a>(text: *const c_char) -> Result<&'a [u8], Status> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes()).ok_or(Status::InvalidInput)
}

/// # Safety
/// `list` is null or has `count` pointers, each null or a C string.
unsafe fn all_bytes<'a>(count: c_int, list: *const *const c_char) -> Result<Vec<&'a [u8]>, Status> {
    let count =
        usize::try_from(count).ok().filter(|&count| count == 0 || !list.is_null()).ok_or(Status::InvalidInput)?;
    (0..count).map(|index| unsafe { bytes(*list.add(index)) }).collect()
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcGetErrorString(result: c_int) -> *const c_char {
    status::name(result).as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcVersion(major: Out<c_int>, minor: Out<c_int>) -> Status {
    answer(|| {
        let version = identity::version();
        unsafe { write(major, version.0 as c_int).and(write(minor, version.1 as c_int)) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcGetNumSupportedArchs(count: Out<c_int>) -> Status {
    answer(|| unsafe { write(count, identity::architectures().len() as c_int) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcGetSupportedArchs(numbers: Out<c_int>) -> Status {
    let nth = |(index, sm): (usize, u32)| unsafe { write(numbers.map(|first| first.add(index)), sm as c_int) };
    answer(|| identity::architectures().into_iter().enumerate().try_for_each(nth))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcCreateProgram(
    program: Out<*mut Program>,
    source: *const c_char,
    name: *const c_char,
    header_count: c_int,
    headers: *const *const c_char,
    header_names: *const *const c_char,
) -> Status {
    let text =
        |(name, bytes): (&[u8], &[u8])| Text { name: system::os_str(name).into_owned().into(), bytes: bytes.into() };
    answer(|| unsafe {
        program.ok_or(Status::InvalidProgram)?;
        let name = bytes(name).ok().filter(|name| !name.is_empty()).unwrap_or(b"default_program");
        let named = all_bytes(header_count, header_names)?.into_iter().zip(all_bytes(header_count, headers)?);
        let (source, headers) = (text((name, bytes(source)?)), named.map(text).collect());
        let input = run_time::Program { source, headers, name_expressions: Vec::new() };
        let made = Program { input, callback: None, is_compiled: false, results: Results::default() };
        write(program, Box::into_raw(Box::new(made)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcDestroyProgram(program: Option<&mut Option<Box<Program>>>) -> Status {
    answer(|| program.and_then(Option::take).map(drop).ok_or(Status::InvalidProgram))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcCompileProgram(
    program: Handle,
    option_count: c_int,
    options: *const *const c_char,
) -> Status {
    answer(|| {
        let program = program.ok_or(Status::InvalidProgram)?;
        let words = unsafe { all_bytes(option_count, options) };
        let words = words.map_err(|status| if option_count < 0 { status } else { Status::InvalidOption })?;
        let callback = program.callback;
        let is_cancelled = || callback.is_some_and(|(ask, payload)| unsafe { ask(payload, ptr::null_mut()) } == 1);
        (program.is_compiled, program.results) = (true, Results::default());
        compile::compile(&program.input, &words, &is_cancelled, &mut program.results)
    })
}

/// Defines the two functions that give a result: its size, and its bytes. Text ends in a NUL, which the size counts.
macro_rules! results {
    ($($size:ident $get:ident $is_text:literal $part:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $size(program: Shared, size: Out<usize>) -> Status {
            let part: fn(&Results) -> &[u8] = $part;
            answer(|| unsafe { write(size, part(&program.ok_or(Status::InvalidProgram)?.results).len() + usize::from($is_text)) })
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $get(program: Shared, buffer: Out<u8>) -> Status {
            answer(|| unsafe { copy(program, $part, $is_text, buffer) })
        }
    )*};
}

results! {
    nvrtcGetPTXSize nvrtcGetPTX true |results| results.ptx.as_bytes();
    nvrtcGetProgramLogSize nvrtcGetProgramLog true |results| results.log.text.as_bytes();
    nvrtcGetCUBINSize nvrtcGetCUBIN false |results| &results.cubin;
    // Like NVRTC's, these are empty without their options, which are refused.
    nvrtcGetLTOIRSize nvrtcGetLTOIR false |_| &[];
    nvrtcGetNVVMSize nvrtcGetNVVM false |_| &[];
    nvrtcGetOptiXIRSize nvrtcGetOptiXIR false |_| &[];
    nvrtcGetTileIRSize nvrtcGetTileIR false |_| &[];
}

/// # Safety
/// `buffer` has the size that the other function of the pair gave.
unsafe fn copy(program: Shared, part: fn(&Results) -> &[u8], is_text: bool, buffer: Out<u8>) -> Result<(), Status> {
    let (bytes, buffer) = (part(&program.ok_or(Status::InvalidProgram)?.results), buffer.ok_or(Status::InvalidInput)?);
    unsafe {
        buffer.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        if is_text {
            buffer.add(bytes.len()).write(0);
        }
    }
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcAddNameExpression(program: Handle, expression: *const c_char) -> Status {
    answer(|| {
        let (program, expression) = (program.ok_or(Status::InvalidProgram)?, unsafe { bytes(expression) }?);
        if program.is_compiled {
            return Err(Status::NoNameExpressionsAfterCompilation);
        }
        program.input.name_expressions.push(String::from_utf8_lossy(expression).into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcGetLoweredName(
    program: Shared,
    expression: *const c_char,
    symbol: Out<*const c_char>,
) -> Status {
    answer(|| {
        let (program, expression) = (program.ok_or(Status::InvalidProgram)?, unsafe { bytes(expression) }?);
        let symbols = program.results.symbols.as_ref().ok_or(Status::NoLoweredNamesBeforeCompilation)?;
        let mut known = program.input.name_expressions.iter().zip(symbols);
        let (_, found) = known.find(|(text, _)| text.as_bytes() == expression).ok_or(Status::NameExpressionNotValid)?;
        unsafe { write(symbol, found.as_ptr()) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcSetFlowCallback(program: Handle, callback: Option<Callback>, payload: *mut c_void) -> Status {
    answer(|| {
        program.ok_or(Status::InvalidProgram)?.callback = Some((callback.ok_or(Status::InvalidInput)?, payload));
        Ok(())
    })
}

/// No precompiled header is ever made, so this is only remembered.
static PCH_HEAP_BYTES: AtomicUsize = AtomicUsize::new(256 << 20);

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcGetPCHHeapSize(size: Out<usize>) -> Status {
    answer(|| unsafe { write(size, PCH_HEAP_BYTES.load(Ordering::Relaxed)) })
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcSetPCHHeapSize(size: usize) -> Status {
    PCH_HEAP_BYTES.store(size.checked_next_multiple_of(4096).unwrap_or(size), Ordering::Relaxed);
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcGetPCHCreateStatus(program: Shared) -> Status {
    program.map_or(Status::InvalidProgram, |_| Status::NoPchCreateAttempted)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcGetPCHHeapSizeRequired(program: Shared, size: Out<usize>) -> Status {
    answer(|| program.ok_or(Status::InvalidProgram).and_then(|_| unsafe { write(size, 0) }))
}
