//! The calls that changed between releases of the runtime, where there are no symbol versions for `versions.c` to use.
//!
//! There each release has a copy of the library, whose path ends in `cudart64_13.dll` or `13/libcudart.so`.

use std::sync::LazyLock;

static RELEASE: LazyLock<i32> = LazyLock::new(|| {
    let path = system::c_library::own_path().unwrap_or_default();
    let names = path.iter().rev().take(2).map(|name| name.to_string_lossy().to_lowercase());
    let release = |name: String| name.trim_start_matches("cudart64_").get(..2)?.parse().ok();
    names.filter_map(release).find(|release| (11..=13).contains(release)).unwrap_or(13)
});

unsafe extern "C" {
    safe fn warpcc_note_release(release: i32);
    safe fn warpcc_device_properties(properties: u64, device: i32, release: i32) -> i32;
    safe fn warpcc_function_attributes(attributes: u64, kernel: u64, release: i32) -> i32;
    safe fn warpcc_capture_information(stream: u64, status: u64, id: u64, graph: u64) -> i32;
    safe fn warpcc_add_dependencies(graph: u64, from: u64, to: u64, edge_data: u64, count: u64) -> i32;
    safe fn warpcc_update_graph(executable: u64, graph: u64, result: u64) -> i32;
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFatBinaryEnd() {
    warpcc_note_release(*RELEASE);
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetDeviceProperties(properties: u64, device: i32) -> i32 {
    warpcc_device_properties(properties, device, if *RELEASE == 12 { 11 } else { *RELEASE })
}

#[unsafe(no_mangle)]
extern "C" fn cudaFuncGetAttributes(attributes: u64, kernel: u64) -> i32 {
    warpcc_function_attributes(attributes, kernel, *RELEASE)
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamGetCaptureInfo(stream: u64, status: u64, id: u64, graph: u64) -> i32 {
    warpcc_capture_information(stream, status, id, if *RELEASE >= 13 { graph } else { 0 })
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamGetCaptureInfo_ptsz(stream: u64, status: u64, id: u64, graph: u64) -> i32 {
    cudaStreamGetCaptureInfo(stream, status, id, graph)
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphAddDependencies(graph: u64, from: u64, to: u64, fourth: u64, fifth: u64) -> i32 {
    let (edge_data, count) = if *RELEASE >= 13 { (fourth, fifth) } else { (0, fourth) };
    warpcc_add_dependencies(graph, from, to, edge_data, count)
}

#[unsafe(no_mangle)]
extern "C" fn cudaGraphExecUpdate(executable: u64, graph: u64, information: u64, result: u64) -> i32 {
    warpcc_update_graph(executable, graph, if *RELEASE >= 12 { information } else { result })
}

api! {
    fn cudaRuntimeGetVersion(version: crate::ffi::Out<i32>) { version.set(if *RELEASE == 11 { 11080 } else { *RELEASE * 1000 }) }
}
