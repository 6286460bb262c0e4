//! Asks NVIDIA's driver, if there is one, which GPUs it can see.

use std::ffi::{c_int, c_uint};
use target::Arch;

const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];

pub fn visible() -> Vec<Arch> {
    // SAFETY: the names and signatures are those of the CUDA driver API, and the library is never unloaded.
    unsafe { ask_driver() }.unwrap_or_default()
}

unsafe fn ask_driver() -> Option<Vec<Arch>> {
    unsafe {
        let driver = Box::leak(Box::new(libloading::Library::new(DRIVER).ok()?));
        let init = driver.get::<unsafe extern "C" fn(c_uint) -> c_int>(b"cuInit").ok()?;
        let device_count = driver.get::<unsafe extern "C" fn(*mut c_int) -> c_int>(b"cuDeviceGetCount").ok()?;
        let attribute =
            driver.get::<unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int>(b"cuDeviceGetAttribute").ok()?;
        let mut count = 0;
        if init(0) != 0 || device_count(&mut count) != 0 {
            return None;
        }
        let arch_of = |device| {
            let [major, minor] = COMPUTE_CAPABILITY.map(|which| {
                let mut value = 0;
                (attribute(&mut value, which, device) == 0).then_some(value as u32)
            });
            Some(Arch::plain(major? * 10 + minor?))
        };
        (0..count).map(arch_of).collect()
    }
}
