//! The C library's input and output, whose buffers may lie in pages that the race check has closed.

use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::ffi::In;
use crate::process::machine_if_started;

/// All of these take only numbers and pointers, and a callee ignores the arguments that it does not have.
type Function = extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64;

fn open(start: u64, length: u64, writes: bool) {
    machine_if_started().inspect(|machine| device::watch::before_system_call(machine, start, length, writes));
}

fn open_all(vectors: u64, count: u64, writes: bool) {
    let all = (0..count as i32).map_while(|index| In::<[u64; 2]>::at(vectors).nth(index as usize).ok());
    all.for_each(|[start, length]| open(start, length, writes));
}

fn next(known: &AtomicUsize, name: &[u8]) -> Function {
    if known.load(Relaxed) == 0 {
        known.store(system::code::next_definition(CStr::from_bytes_with_nul(name).unwrap_or_default()), Relaxed);
    }
    // SAFETY: a program calls only what its C library has. See also `Function`.
    unsafe { std::mem::transmute::<usize, Function>(known.load(Relaxed)) }
}

macro_rules! pass_on {
    ($a:ident $b:ident $c:ident $d:ident; $($($name:ident)+ => $before:expr;)*) => {$($(
        #[unsafe(no_mangle)]
        extern "C" fn $name($a: u64, $b: u64, $c: u64, $d: u64, e: u64, f: u64) -> u64 {
            static NEXT: AtomicUsize = AtomicUsize::new(0);
            $before;
            next(&NEXT, concat!(stringify!($name), "\0").as_bytes())($a, $b, $c, $d, e, f)
        }
    )+)*};
}

pass_on! { a b c d;
    read __read_chk pread pread64 __pread_chk __pread64_chk recv __recv_chk => open(b, c, true);
    write pwrite pwrite64 send => open(b, c, false);
    readv => open_all(b, c, true);
    writev => open_all(b, c, false);
    fread => open(a, b.saturating_mul(c), true);
    __fread_chk => open(a, c.saturating_mul(d), true);
    fwrite => open(a, b.saturating_mul(c), false);
}
