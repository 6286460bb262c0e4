//! Finds a function by its name and the version of CUDA that the caller was written for.

use std::ffi::c_char;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use device::properties::DRIVER_VERSION;
use device::{Error, Status, require};
use rustc_hash::FxHashMap;

use crate::ffi::{Out, text};
use crate::*;

#[derive(Clone, Copy)]
pub struct Export {
    pub name: &'static str,
    pub suffix: &'static str,
    pub since: u32,
    pub address: *const (),
}

// SAFETY: the address is a function's.
unsafe impl Send for Export {}
// SAFETY: as above.
unsafe impl Sync for Export {}

const PER_THREAD_STREAM: u64 = 2;
const NOT_FOUND: i32 = 1;
const TOO_OLD: i32 = 2;

/// Of the runtime that registered the latest module.
static RELEASE: AtomicU32 = AtomicU32::new(13);

fn without_form(name: &str) -> &str {
    name.rsplit_once("_v").filter(|(_, number)| number.parse::<u8>().is_ok()).map_or(name, |(base, _)| base)
}

/// By their names without `_v2` or the like.
static FORMS: LazyLock<FxHashMap<&str, Vec<Export>>> = LazyLock::new(|| {
    #[rustfmt::skip]
    let lists = [
        ALL, array::ALL, array::PLAIN, context::ALL, copy::ALL, error::ALL, error::PLAIN, function::ALL, graph::ALL,
        graph::executable::ALL, graph::node::ALL, launch::ALL, memory::ALL, missing::ALL, module::ALL, pool::ALL,
        properties::ALL, reference::ALL, registration::ALL, registration::PLAIN, stream::ALL, tensor_map::ALL,
        texture::ALL, virtual_memory::ALL,
    ];
    let mut forms = FxHashMap::<_, Vec<_>>::default();
    for export in lists.into_iter().flatten().copied().flatten().copied().flatten() {
        forms.entry(without_form(export.name)).or_default().push(*export);
    }
    forms
});

fn latest<'a>(forms: impl Iterator<Item = &'a Export>, version: u32, per_thread: bool) -> Option<usize> {
    let usable = forms.filter(|form| form.since <= version && (per_thread || form.suffix.is_empty()));
    usable.max_by_key(|form| (form.since, !form.suffix.is_empty())).map(|form| form.address as usize)
}

/// What a symbol of a release of the runtime stands for.
pub fn runtime_function(symbol: &str, release: u32) -> Option<usize> {
    let name = symbol.strip_suffix("_ptsz").or(symbol.strip_suffix("_ptds")).unwrap_or(symbol);
    let (forms, per_thread) = (FORMS.get(without_form(name))?, name != symbol);
    let exact = latest(forms.iter().filter(|form| form.name == name), u32::MAX, per_thread);
    exact.or_else(|| latest(forms.iter(), release * 1000, per_thread))
}

#[unsafe(no_mangle)]
extern "C" fn warpcc_runtime_function(symbol: *const c_char, release: u32) -> usize {
    text(symbol).ok().and_then(|symbol| runtime_function(&symbol, release)).unwrap_or(0)
}

/// Chooses between the code that a mistake gives from some release on, and the one that it gave before.
pub fn since(release: u32, later: Error, earlier: Error) -> Error {
    if RELEASE.load(Relaxed) >= release { later } else { earlier }
}

fn note_release(release: u32) -> Status {
    RELEASE.store(release, Relaxed);
    Ok(())
}

fn driver_function(name: *const c_char, found: Out<usize>, version: u32, per_thread: bool, status: Out<i32>) -> Status {
    require(version <= DRIVER_VERSION as u32, Error::InvalidValue)?;
    let forms = FORMS.get(&*text(name)?).filter(|forms| !forms[0].name.starts_with("cuda"));
    let address = forms.and_then(|forms| latest(forms.iter(), version, per_thread));
    status.set_if_wanted(if address.is_some() {
        0
    } else if forms.is_some() {
        TOO_OLD
    } else {
        NOT_FOUND
    });
    found.set(address.unwrap_or(0))
}

fn is_per_thread(call: device::Call, flags: u64) -> bool {
    flags == PER_THREAD_STREAM || (flags == 0 && call.per_thread)
}

api! { ALL, call;
    fn [any_time] __cudaRegisterFatBinaryEnd_v1() { note_release(11) }
    fn [any_time] __cudaRegisterFatBinaryEnd_v2 @ 12000() { note_release(12) }
    fn [any_time] __cudaRegisterFatBinaryEnd_v3 @ 13000() { note_release(13) }
    fn [any_time] cudaRuntimeGetVersion_v1(version: Out<i32>) { version.set(11080) }
    fn [any_time] cudaRuntimeGetVersion_v2 @ 12000(version: Out<i32>) { version.set(12090) }
    fn [any_time] cudaRuntimeGetVersion_v3 @ 13000(version: Out<i32>) { version.set(13000) }
    fn [any_time] cudaDriverGetVersion | cuDriverGetVersion(version: Out<i32>) { version.set(DRIVER_VERSION) }

    fn [any_time] cuGetProcAddress(name: *const c_char, found: Out<usize>, version: u32, flags: u64) {
        driver_function(name, found, version, is_per_thread(call, flags), Out::NOWHERE)
    }
    fn [any_time] cuGetProcAddress_v2 @ 12000(
        name: *const c_char, found: Out<usize>, version: u32, flags: u64, status: Out<i32>
    ) {
        driver_function(name, found, version, is_per_thread(call, flags), status)
    }
    fn [_ptsz] cudaGetDriverEntryPointByVersion(
        name: *const c_char, found: Out<usize>, version: u32, flags: u64, status: Out<i32>
    ) {
        driver_function(name, found, version, is_per_thread(call, flags), status)
    }
    fn [_ptsz] cudaGetDriverEntryPoint_v1(name: *const c_char, found: Out<usize>, flags: u64) {
        driver_function(name, found, 11080, is_per_thread(call, flags), Out::NOWHERE)
    }
    fn [_ptsz] cudaGetDriverEntryPoint_v2 @ 12000(
        name: *const c_char, found: Out<usize>, flags: u64, status: Out<i32>
    ) {
        driver_function(name, found, 12090, is_per_thread(call, flags), status)
    }
    fn [_ptsz] cudaGetDriverEntryPoint_v3 @ 13000(
        name: *const c_char, found: Out<usize>, flags: u64, status: Out<i32>
    ) {
        driver_function(name, found, 13000, is_per_thread(call, flags), status)
    }
}
