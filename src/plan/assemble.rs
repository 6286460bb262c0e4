//! The flags of ptxas, and how its output is packed into a fatbin.

use super::Planner;
use super::step::{Call, Packing};
use crate::cli::{CompressMode, Language, words};
use ptx::fatbin::{Compression, ZSTD_LEVEL};
use std::ffi::OsString;
use std::path::PathBuf;
use target::{Arch, ArchSuffix, DebugInfo};
use toolkit::Version;

/// With these, after any dashes, ptxas uses no further file and treats all kernels alike.
#[rustfmt::skip]
const PLAIN_FLAGS: &[&str] = &[
    "O", "Werror", "allow-expensive-optimizations", "def-", "disable-warnings", "dlcm", "dscm", "flcm", "fmad", "force-", "fscm",
    "generate-line-info", "lineinfo", "maxrregcount", "opt-level", "regUsageLevel", "register-usage-level", "split-compile",
    "suppress-", "verbose", "warn",
];

impl Planner<'_> {
    pub(super) fn has_plain_ptxas_flags(&self) -> bool {
        let is_plain = |word: &str| match word.strip_prefix('-').map(|name| name.trim_start_matches('-')) {
            Some(name) => ["v", "w"].contains(&name) || PLAIN_FLAGS.iter().any(|plain| name.starts_with(plain)),
            None => word.bytes().all(|byte| byte.is_ascii_alphanumeric()),
        };
        let mut flags = self.options.ptxas_flags.iter().chain(&self.options.ptxas_only_flags);
        flags.all(|flag| flag.to_str().is_some_and(is_plain))
    }

    /// As with nvcc, `-G -dopt=on` is `-lineinfo`: ptxas cannot optimise for a debugger.
    pub(super) fn device_debug(&self) -> DebugInfo {
        let asked = self.options.device_debug;
        let is_optimised = self.options.optimise_debug || self.options.device_opt.is_some_and(|level| level > 0);
        if is_optimised { asked.min(DebugInfo::Lines) } else { asked }
    }

    /// Whether the device code of such a source is left for a device link.
    pub(super) fn is_relocatable(&self, language: Language) -> bool {
        self.options.relocatable || self.options.extensible || language.is_device_code() && self.links()
    }

    /// It still lacks its input and output.
    pub(super) fn ptxas(&self, pass: Arch, code: Arch, language: Language) -> Call {
        // Code for a family that uses no feature of it is the plain code.
        let code = if (pass.suffix, code.suffix) == (ArchSuffix::None, ArchSuffix::Family) {
            Arch::plain(code.sm)
        } else {
            code
        };
        let call = Call::of_nvidias(&self.assembler.path).arg(format!("-arch=sm_{code}")).arg("-m64");
        let fast = self.options.fast_compile.as_ref().and_then(|level| self.newer_flag("--Ofast-compile", level));
        let call = call.args(self.jit_flags(language)).args(fast).args(&self.options.ptxas_only_flags);
        call.args(self.options.extensible.then_some("-ewp"))
    }

    /// Those flags of ptxas that the driver's JIT compiler gets too, in nvcc's spelling and order.
    pub(super) fn jit_flags(&self, language: Language) -> Vec<OsString> {
        let (options, debug) = (self.options, self.device_debug());
        let is_level = |flag: &OsString| words::starts_with_any(flag, &["-O", "--O", "--opt-level", "-opt-level"]);
        let is_debugged = debug == DebugInfo::Full;
        let is_unoptimised =
            if is_debugged { options.ptxas_flags.iter().any(is_level) } else { options.device_opt == Some(0) };
        let when = |is_on: bool, flags: &str| is_on.then(|| flags.to_owned());
        let split = options.split_compile.and_then(|threads| self.newer_flag("--split-compile", threads));
        let implied = [
            when(self.is_relocatable(language) && !options.extensible, "--compile-only"),
            when(!self.float_mode().contract, "--fmad false"),
            options.max_registers.map(|count| format!("-maxrregcount={count}")),
            split.map(|flag| flag[1..].to_owned()),
            options.stack_protector.then(|| self.newer_flag("--device-stack-protector", true)).flatten(),
            when(is_debugged, toolkit::Assembler::DEBUGGING_FLAGS),
            when(debug == DebugInfo::Lines || options.line_info, "--generate-line-info"),
            // At a higher level ptxas 13.0 lets diverged threads overwrite each other's uniform registers in unoptimised
            // code, so this comes after any level of the user's. ptxas warns of that. `-g` implies it.
            when(language == Language::Cuda && is_unoptimised, "--opt-level=0"),
        ];
        let implied = implied.iter().flatten().flat_map(|flags| flags.split(' ')).map(OsString::from);
        options.ptxas_flags.iter().cloned().chain(implied).collect()
    }

    pub(super) fn newer_flag(&self, name: &str, value: impl std::fmt::Display) -> Option<String> {
        if !self.assembler.has_flag(name) {
            self.report.warning(format!("the ptxas of CUDA {} has no {name}", self.assembler.version));
            return None;
        }
        Some(format!("{name}={value}"))
    }

    /// As with nvcc, PTX is compressed, and cubins are if they are relocatable, hold debug data or the user asks.
    pub(super) fn packing(&self, file: PathBuf, name: OsString, is_relocatable: bool) -> Packing {
        let (wanted, version) = (&self.options.fatbin, self.assembler.version);
        let method = match wanted.mode {
            // Before 12.8 fatbinary lets `-compress-all` win.
            _ if wanted.is_uncompressed && !(wanted.compresses_all && version < Version(12, 8)) => Compression::None,
            CompressMode::None => Compression::None,
            CompressMode::Default if version >= Version(13, 0) => Compression::Zstd,
            CompressMode::Size | CompressMode::Balance if version >= Version(12, 6) => Compression::Zstd,
            _ => Compression::Lz4,
        };
        let debug = self.device_debug() == DebugInfo::Full || wanted.debug;
        let is_asked = wanted.compresses_all || wanted.mode == CompressMode::Size;
        let packs_cubins = is_asked || is_relocatable || wanted.is_relocatable || debug;
        let name = Some(name).filter(|_| self.device_debug() != DebugInfo::None).or(wanted.name.clone());
        Packing {
            file,
            ptx: method,
            cubins: if packs_cubins { method } else { Compression::None },
            zstd_level: wanted.level.unwrap_or(ZSTD_LEVEL),
            debug,
            source_name: name.unwrap_or_default().into_encoded_bytes(),
            jit_flags: wanted.jit_flags.clone().unwrap_or_default().into_encoded_bytes(),
        }
    }
}
