//! Which NVRTC this copy of the library stands in for, and how clients' caches tell it from the real one.

use std::sync::OnceLock;
use target::Triple;
use toolkit::{Assembler, Toolkit, ToolkitSearch, Version};

/// `warpcc nvrtc path` writes the release of CUDA and a digest of the library into its copy.
static MARK: [u8; 40] = *b"libnvrtc.so.13\0 warpcc 0000000000000000\0";

fn mark() -> [u8; 40] {
    // SAFETY: a static is valid to read. A plain read would be replaced by the bytes above.
    unsafe { std::ptr::read_volatile(&MARK) }
}

fn major() -> u32 {
    mark()[12..14].iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'))
}

/// The comment that opens the PTX. CuPy puts such lines in its cache's keys.
pub fn ptx_heading(installation: &Installation) -> String {
    let (Assembler { version, build, .. }, mark) = (&installation.assembler, mark());
    let (release, digest) = (env!("CARGO_PKG_VERSION"), String::from_utf8_lossy(&mark[23..39]));
    format!("// warpcc {release} ({digest}), in place of NVRTC, with CUDA V{version}.{build}\n")
}

/// These clients know a compiler only by `nvrtcVersion`, whose answer has to stay true, so their caches are set aside
/// when the library is loaded. A child process that inherits this and uses NVRTC still keeps nothing of PyTorch's.
#[used]
#[cfg_attr(all(not(test), target_os = "linux"), unsafe(link_section = ".init_array"))]
#[cfg_attr(all(not(test), windows), unsafe(link_section = ".CRT$XCU"))]
static SET_CACHES_ASIDE: extern "C" fn() = {
    extern "C" fn set() {
        let folder = toolkit::places::cache_dir().unwrap_or_else(std::env::temp_dir).join("nvrtc/deep_gemm");
        for (name, value) in [("USE_PYTORCH_KERNEL_CACHE", "0".as_ref()), ("DG_JIT_CACHE_DIR", folder.as_os_str())] {
            if std::env::var_os(name).is_none_or(|old| old != value) {
                // SAFETY: `warpcc run` loads the library before there are threads. Loaded later, this is no less safe than
                // the assignment to `os.environ` that it stands in for.
                unsafe { std::env::set_var(name, value) }
            }
        }
    }
    set
};

pub struct Installation {
    pub toolkit: Toolkit,
    pub assembler: Assembler,
    pub toolchain: compiler::run_time::Toolchain,
}

/// The first toolkit of this library's release of CUDA, among those that the command finds.
pub fn installation() -> Result<&'static Installation, String> {
    static FOUND: OnceLock<Installation> = OnceLock::new();
    if let Some(found) = FOUND.get() {
        return Ok(found);
    }
    let (search, triple, major) = (ToolkitSearch::default(), Triple::native(), major());
    let mut toolkits = toolkit::candidates(&search, &triple).filter_map(|candidate| candidate.toolkit.ok());
    let toolkit = toolkits.find(|toolkit| toolkit.version.0 == major).ok_or_else(|| {
        format!(
            "warpcc finds no toolkit of CUDA {major}; run `warpcc toolkit install {major}`, or name one with CUDA_HOME"
        )
    })?;
    let assembler = Assembler::ask(toolkit.ptxas.as_deref().unwrap_or("ptxas".as_ref()), toolkit.version);
    let toolchain = compiler::run_time::Toolchain {
        version: (assembler.version.0, assembler.version.1, assembler.build),
        include_dirs: toolkit.include_dirs.iter().chain(&toolkit.cccl_dir).cloned().collect(),
        libdevice_file: toolkit.libdevice.clone(),
        libdevice: OnceLock::new(),
    };
    Ok(FOUND.get_or_init(|| Installation { toolkit, assembler, toolchain }))
}

/// Without a toolkit the questions about it still have answers, so that a client gets as far as a log that explains.
pub fn version() -> Version {
    installation().map_or(Version(major(), 0), |found| found.assembler.version)
}

pub fn architectures() -> Vec<u32> {
    let all = installation().map_or_else(|_| version().archs(), |found| found.assembler.archs.clone());
    let mut numbers: Vec<u32> = all.iter().map(|arch| arch.sm).collect();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
