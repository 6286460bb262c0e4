//! The last error of each thread, and the names and texts of all codes.

use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use device::{Error, Status};

use crate::ffi::Out;
use crate::process::LAST_ERROR;

const RUNTIME: usize = 0;
const DRIVER: usize = 1;
const TEXT: usize = 2;

/// A line has a code, its names in the runtime and in the driver or `-`, and the text that programs print and match.
static CODES: LazyLock<Vec<(i32, Vec<CString>)>> = LazyLock::new(|| {
    let read = |line: &str| {
        let (code, rest) = line.split_once(' ')?;
        Some((code.parse().ok()?, rest.splitn(3, ' ').flat_map(CString::new).collect()))
    };
    include_str!("errors.txt").lines().filter_map(read).collect()
});

fn find(code: i32, api: usize, column: usize) -> Option<*const c_char> {
    CODES.iter().find(|(known, words)| *known == code && *words[api] != *c"-").map(|(_, words)| words[column].as_ptr())
}

fn for_runtime(code: i32, column: usize) -> *const c_char {
    find(code, RUNTIME, column).unwrap_or(c"unrecognized error code".as_ptr())
}

fn for_driver(code: i32, column: usize, result: Out<*const c_char>) -> Status {
    let found = find(code, DRIVER, column);
    result.set(found.unwrap_or_default()).and(found.map(drop).ok_or(Error::InvalidValue))
}

plain! { PLAIN;
    fn cudaPeekAtLastError() -> i32 { LAST_ERROR.get() }
    fn cudaGetLastError() -> i32 { LAST_ERROR.replace(0) }
    fn cudaGetErrorName(code: i32) -> *const c_char { for_runtime(code, RUNTIME) }
    fn cudaGetErrorString(code: i32) -> *const c_char { for_runtime(code, TEXT) }
}

api! { ALL, call;
    fn [any_time] cuGetErrorName(code: i32, name: Out<*const c_char>) { for_driver(code, DRIVER, name) }
    fn [any_time] cuGetErrorString(code: i32, text: Out<*const c_char>) { for_driver(code, TEXT, text) }
}
