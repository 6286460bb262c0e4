//! A build as data: what will be run and written.

use super::host;
use crate::cli::{Language, Stage, words};
use base::PrefixMap;
use compiler::Request;
use ptx::fatbin::Compression;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use target::Arch;

#[derive(Default)]
pub struct Plan {
    /// Where to save standard input, if it is a source.
    pub stdin_file: Option<PathBuf>,
    /// Independent of each other.
    pub compiles: Vec<Step>,
    /// One after the other, once all of those are done.
    pub links: Vec<Step>,
    /// For `-run`, or a question for the host compiler.
    pub program: Option<Call>,
}

pub enum Step {
    Tool(Call),
    /// The call prints a host source's preprocessed text, which goes to the path.
    Preprocess(Call, PathBuf, Settings),
    /// Puts down a file of warpcc's own for the link.
    Write(PathBuf, Vec<u8>),
    /// The same for a library that outlasts the build.
    Library(PathBuf, &'static [u8]),
    Cuda(Box<CudaJob>),
    DeviceLink(Box<DeviceLink>),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// Which argument names the output, if that is one of the user's.
    pub output: Option<(usize, Writing)>,
    /// What `--time` files the call under.
    pub source: PathBuf,
    pub arch: Option<Arch>,
    /// Whether it is ptxas or nvlink.
    pub is_nvidias: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writing {
    /// In another folder, from which it is moved when it is whole.
    Staged,
    /// With the earlier file set aside, since the tool may record the path or name other files after it.
    InPlace,
}

/// What an object depends on besides its preprocessed text.
pub struct Settings {
    /// Of all but the host compiler.
    pub digest: String,
    pub host_compiler: PathBuf,
    pub host_flags: Vec<OsString>,
    pub markers: Markers,
}

/// Whether preprocessed text is to have line markers.
#[derive(Clone, Copy)]
pub enum Markers {
    With,
    Without { has_line_tables: bool },
}

impl Call {
    pub fn new(program: impl Into<PathBuf>) -> Call {
        Call {
            program: program.into(),
            args: Vec::new(),
            output: None,
            source: PathBuf::new(),
            arch: None,
            is_nvidias: false,
        }
    }

    pub fn of_nvidias(program: &Path) -> Call {
        Call { is_nvidias: true, ..Call::new(program) }
    }

    pub fn on_behalf_of(self, source: &Path) -> Call {
        Call { source: source.to_owned(), ..self }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Call {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Call {
        self.args([arg])
    }

    pub fn writes(mut self, output: &Path, writing: Writing) -> Call {
        self.output = Some((self.args.len(), writing));
        self.arg(output)
    }

    pub fn line(&self) -> String {
        let command = hostcc::command(&self.program, &self.args);
        words::quote_all([command.get_program()].into_iter().chain(command.get_args()))
    }
}

pub struct CudaJob {
    pub request: Request,
    /// CUDA, or device code that is compiled already.
    pub language: Language,
    /// For macros, and for debug data.
    pub prefix_maps: (PrefixMap, PrefixMap),
    pub working_folder: PathBuf,
    /// What preprocessed text is marked with.
    pub settings: Option<Settings>,
    pub passes: Vec<Pass>,
    /// What the cache knows ptxas by, or why it cannot keep these cubins.
    pub ptxas: Result<u128, &'static str>,
    pub packing: Packing,
    /// No later than `Stage::Object`.
    pub stage: Stage,
    pub output: PathBuf,
    /// The host pass's assembly, or C text for a source without host code.
    pub assembly_file: PathBuf,
    pub assemble: Call,
    pub rule: Option<Rule>,
    /// Names the toolkit's version in the object, for a later link.
    pub stamp: Option<Vec<u8>>,
}

pub struct Pass {
    pub arch: Arch,
    pub ptx_file: PathBuf,
    pub embeds_ptx: bool,
    pub cubins: Vec<Cubin>,
}

pub struct Cubin {
    pub arch: Arch,
    pub file: PathBuf,
    pub call: Call,
}

pub struct Packing {
    pub file: PathBuf,
    pub ptx: Compression,
    pub cubins: Compression,
    pub zstd_level: i32,
    pub debug: bool,
    pub source_name: Vec<u8>,
    /// The ptxas flags for the driver's JIT compiler.
    pub jit_flags: Vec<u8>,
}

/// A make rule that lists the headers.
pub struct Rule {
    pub file: PathBuf,
    /// Each with whether it still needs make's quoting.
    pub targets: Vec<(OsString, bool)>,
    pub skip_system: bool,
    pub phony: bool,
}

pub enum Preparation {
    Tool(Call),
    Copy {
        from: PathBuf,
        to: PathBuf,
    },
    /// Puts the device code of an object or archive for Windows in ELF, which is all that Linux's nvlink reads.
    Repack {
        from: PathBuf,
        to: PathBuf,
    },
}

impl Preparation {
    fn call(&self) -> Call {
        match self {
            Preparation::Tool(call) => call.clone(),
            Preparation::Copy { from, to } | Preparation::Repack { from, to } => {
                Call::new("warpcc:copy").arg(from).arg("-o").arg(to)
            }
        }
    }
}

/// Which inputs have IR, and so which tools run, shows only when the link reads them.
pub struct LinkTime {
    /// Each file, and the copy of it that nvlink can read.
    pub inputs: Vec<(PathBuf, PathBuf)>,
    /// It still lacks its inputs, architecture and output. The error says why there is none.
    pub nvlink: Result<Call, String>,
    /// The same.
    pub ptxas: Call,
    pub has_ptxas_flags: bool,
    /// The architectures for which the program's PTX is kept too.
    pub with_ptx: Vec<Arch>,
    pub ptx_version: (u32, u32),
    pub libdevice: Option<PathBuf>,
    pub debugging: compiler::Debugging,
    pub nvvm_folder: PathBuf,
    /// libnvvm, if it is not in that folder.
    pub stray_nvvm: Option<PathBuf>,
}

pub struct DeviceLink {
    /// For the inputs that nvlink cannot read as they are.
    pub preparations: Vec<Preparation>,
    /// `-r`: the result is a module for a later device link.
    pub is_incremental: bool,
    pub cubins: Vec<Cubin>,
    /// With it, the calls of the cubins only show what is done.
    pub link_time: Option<LinkTime>,
    /// Lists the modules when there is no cubin to make, and so no other run of nvlink.
    pub list_modules: Option<Call>,
    pub modules_file: PathBuf,
    /// The inputs, if warpcc has to list their modules itself since there is no nvlink.
    pub unlisted: Vec<PathBuf>,
    pub packing: Packing,
    /// `Stage::Cubin`, `Stage::Fatbin` or `Stage::Object`.
    pub stage: Stage,
    pub output: PathBuf,
    pub registration_file: PathBuf,
    pub compile: Call,
}

impl Plan {
    /// For `-v` and `-###`. Steps that run inside warpcc are shown as `warpcc:STEP`.
    pub fn lines(&self) -> Vec<String> {
        let steps = self.compiles.iter().chain(&self.links).flat_map(|step| match step {
            Step::Tool(call) => vec![call.clone()],
            Step::Preprocess(call, output, _) => vec![call.clone().arg("-o").arg(output)],
            Step::Write(file, _) | Step::Library(file, _) => vec![Call::new("warpcc:write").arg("-o").arg(file)],
            Step::Cuda(job) => job.calls(),
            Step::DeviceLink(link) => link.calls(),
        });
        steps.chain(self.program.clone()).map(|call| call.line()).collect()
    }
}

impl CudaJob {
    fn calls(&self) -> Vec<Call> {
        let request = &self.request;
        let compile = |side: &str| Call::new(side).args(host::spell(&request.preprocessor)).arg(&request.source);
        let mut calls = Vec::new();
        if request.host_code {
            let host = compile("warpcc:host").arg("-ccbin").arg(&request.host_compiler).args(&request.host_flags);
            calls.push(host.arg("-o").arg(if self.stage == Stage::Object {
                &self.assembly_file
            } else {
                &self.output
            }));
        }
        for pass in &self.passes {
            let output = if self.stage <= Stage::Ptx { &self.output } else { &pass.ptx_file };
            let device = compile("warpcc:device").args(["-arch", &format!("compute_{}", pass.arch), "-o"]).arg(output);
            calls.extend((self.language == Language::Cuda).then_some(device));
            calls.extend(pass.cubins.iter().map(|cubin| cubin.call.clone()));
        }
        if self.stage >= Stage::Fatbin && !self.passes.is_empty() {
            let ptx = self.passes.iter().filter(|pass| pass.embeds_ptx).map(|pass| &pass.ptx_file);
            let cubins = self.passes.iter().flat_map(|pass| &pass.cubins).map(|cubin| &cubin.file);
            calls.push(Call::new("warpcc:fatbin").args(cubins.chain(ptx)).arg("-o").arg(&self.packing.file));
        }
        calls.extend((self.stage == Stage::Object).then(|| self.assemble.clone()));
        calls
    }
}

impl DeviceLink {
    fn calls(&self) -> Vec<Call> {
        let mut calls: Vec<_> = self.preparations.iter().map(Preparation::call).collect();
        calls.extend(self.cubins.iter().map(|cubin| &cubin.call).chain(&self.list_modules).cloned());
        let files = self.cubins.iter().map(|cubin| &cubin.file);
        calls.push(Call::new("warpcc:fatbin").args(files).arg("-o").arg(&self.packing.file));
        calls.extend((self.stage == Stage::Object).then(|| self.compile.clone()));
        calls
    }
}
