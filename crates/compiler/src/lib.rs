//! The compiler proper: one CUDA source file to PTX for each architecture and to host assembly.
//!
//! The host pass and the device passes start together. A device pass works on its plain kernels while the host compiler
//! runs, and then takes from it the kernel templates that host code instantiated.

mod cache;
mod captures;
mod definitions;
mod device_pass;
mod exposure;
pub mod fault;
mod host_cache;
mod host_callers;
mod host_pass;
mod layouts;
pub mod link_time;
mod local_memory;
mod macros;
mod messages;
mod module_id;
mod parts;
mod passes;
mod precompiled;
mod request;
pub mod run_time;
mod supplement;
pub mod time_trace;

pub use cache::{Cache, Step};
pub use device_pass::as_task;
pub use host_cache::uses_no_other_file;
pub use macros::{Macros, Mode};
pub use opt::{Debugging, Job};
pub use passes::{Pass, Passes, PreprocessorOption};
pub use request::{Compiled, Driver, FATBIN_LABEL, Failed, Goal, Request, Task};

use base::{Diagnostic, FileId, HashMap, Origin, Session};
use host::HostObject;
use hostcc::HostCompiler;
use messages::{Message, Messages};
use std::sync::{Mutex, OnceLock, PoisonError};
use syntax::Tokens;
use syntax::outline::Outline;
use syntax::preprocess::{self, FileSystem, Files, Preprocessed};
use syntax::steering::Steering;
use target::Target;

/// The stack of a thread that compiles. The limits on depth are set to fit.
pub const STACK_BYTES: usize = 512 << 20;

/// What the passes over one source file share.
struct Compilation<'a> {
    request: &'a Request,
    session: &'a Session,
    driver: &'a dyn Driver,
    compiler: &'a HostCompiler<'a>,
    cache: Option<&'a Cache>,
    messages: Messages,
    /// The names of the kernels in each part, if the module has been split.
    parts: Mutex<Vec<Vec<String>>>,
    /// The IR of each architecture, if it is wanted.
    records: Vec<OnceLock<Vec<u8>>>,
    passes: Passes<'a>,
    files: Files<'a>,
    /// The files that each pass read: the host's, then each architecture's.
    read: Vec<OnceLock<Vec<FileId>>>,
    /// The tokens of each architecture, which the host pass may read too.
    device_units: Vec<OnceLock<Result<(Tokens, Outline), Failed>>>,
    host_object: OnceLock<Result<HostObject, Failed>>,
    /// What each architecture calls the kernels and variables that the host registers.
    root_names: Vec<OnceLock<Vec<Option<String>>>>,
    libdevice: OnceLock<Result<Option<ir::libdevice::Library>, Failed>>,
}

/// What the caller lends to one compilation. The compiler itself keeps nothing, and reads no environment variable.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub session: &'a Session,
    pub files: &'a dyn FileSystem,
    pub host: &'a HostCompiler<'a>,
    pub driver: &'a dyn Driver,
    pub cache: Option<&'a Cache>,
}

pub fn compile(request: &Request, surroundings: Surroundings) -> Result<Compiled, Failed> {
    let Surroundings { session, files, host: compiler, driver, cache } = surroundings;
    let compilation = Compilation {
        request,
        session,
        driver,
        compiler,
        cache,
        messages: Messages::default(),
        parts: Mutex::default(),
        records: request.archs.iter().map(|_| OnceLock::new()).collect(),
        passes: Passes::new(compiler, &request.source, &request.preprocessor, request.toolkit_version, request.now),
        files: files_for(session, files, compiler).with_keeper(cache.map(|cache| cache as _)),
        read: (0..=request.archs.len()).map(|_| OnceLock::new()).collect(),
        device_units: request.archs.iter().map(|_| OnceLock::new()).collect(),
        host_object: OnceLock::new(),
        root_names: request.archs.iter().map(|_| OnceLock::new()).collect(),
        libdevice: OnceLock::new(),
    };
    let text = match request.goal {
        Goal::Preprocess => compilation.preprocessed_text(),
        Goal::Compile => compilation.build(),
    };
    compilation.messages.pass_on(driver);
    let records = compilation.records.iter().filter_map(OnceLock::get).flatten().copied().collect();
    Ok(Compiled { text: text?, objects: compiler.abi().objects, records, dependencies: compilation.dependencies() })
}

fn files_for<'a>(session: &'a Session, system: &'a dyn FileSystem, host: &HostCompiler) -> Files<'a> {
    Files::new(session, system, host.dialect()).with_charsets(host.charsets()).with_own_headers(supplement::ONLY_GLIBCS)
}

/// Reads into `session` each file that compiling would. Gives a digest of the tokens, and the include folders.
pub fn survey(request: &Request, session: &Session, host: &HostCompiler) -> (String, Vec<std::path::PathBuf>) {
    let passes = Passes::new(host, &request.source, &request.preprocessor, request.toolkit_version, request.now);
    let files = files_for(session, &preprocess::Disk, host);
    let devices = request.archs.iter().map(|&arch| Pass::Device { arch, has_builtin: &sema::has_builtin });
    // Compiling will report the errors.
    let units = [Pass::Host].into_iter().chain(devices).filter_map(|pass| passes.preprocess(&files, pass, false).ok());
    let tokens = units.flat_map(|unit| unit.tokens.tokens).map(|token| session.names.text(token.text));
    (store::digest(tokens), passes.folders().map(Into::into).collect())
}

impl Compilation<'_> {
    /// The host pass is pass 0.
    fn wanted_passes(&self) -> std::ops::RangeInclusive<usize> {
        usize::from(!self.request.host_code)..=self.request.archs.len()
    }

    fn for_each_pass(&self, work: &(dyn Fn(usize) -> Result<(), Failed> + Sync)) -> Result<(), Failed> {
        let task = |index| Box::new(move || self.messages.on_behalf_of(index, || work(index))) as Task;
        self.driver.parallel(self.wanted_passes().map(task).collect())
    }

    fn preprocessed_text(&self) -> Result<Vec<u8>, Failed> {
        let texts: Vec<OnceLock<Vec<u8>>> = self.read.iter().map(|_| OnceLock::new()).collect();
        self.for_each_pass(&|index| {
            let unit = self.preprocess(index)?;
            texts[index].get_or_init(|| match self.request.lists_macros {
                true => unit.macro_definitions.iter().flat_map(|line| [line, "\n"]).collect::<String>().into(),
                false => preprocess::preprocessed_text(self.session, &unit, self.compiler.dialect()),
            });
            Ok(())
        })?;
        Ok(texts.into_iter().filter_map(OnceLock::into_inner).flatten().collect())
    }

    fn build(&self) -> Result<Vec<u8>, Failed> {
        self.for_each_pass(&|index| {
            if index == 0 { self.host_object().map(drop) } else { device_pass::run(self, index) }
        })?;
        if !self.request.host_code {
            return Ok(Vec::new());
        }
        let parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        let kernels = parts.iter().enumerate().flat_map(|(part, names)| names.iter().map(move |name| (&**name, part)));
        let part_of: HashMap<&str, usize> = kernels.collect();
        let names: Vec<_> = self.root_names.iter().filter_map(OnceLock::get).map(Vec::as_slice).collect();
        let object = self.host_object()?;
        let assembly = object.in_parts(FATBIN_LABEL, parts.len(), |name| part_of.get(name).copied().unwrap_or(0));
        Ok([assembly, object.chosen_names(&names).map_err(|problem| self.fail(&[problem]))?.into()].concat())
    }

    /// Runs the host pass, or waits for the thread that does.
    fn host_object(&self) -> Result<&HostObject, Failed> {
        self.host_object
            .get_or_init(|| self.messages.on_behalf_of(0, || host_pass::run(self)))
            .as_ref()
            .map_err(|&failed| failed)
    }

    fn preprocess(&self, index: usize) -> Result<Preprocessed, Failed> {
        let _span = self.session.sources.trace.span("phase", || "preprocess".into());
        let pass = match index.checked_sub(1) {
            Some(index) => Pass::Device { arch: self.request.archs[index], has_builtin: &sema::has_builtin },
            None => Pass::Host,
        };
        let outcome = self.passes.preprocess(&self.files, pass, self.request.goal == Goal::Preprocess);
        let unit = outcome.map_err(|problems| {
            self.warn(&Tokens::default(), &problems);
            Failed
        })?;
        self.warn(&unit.tokens, &unit.warnings);
        self.report(&self.steering(&unit.tokens).complaints());
        self.read[index].get_or_init(|| unit.dependencies.clone());
        Ok(unit)
    }

    /// Preprocesses and skims for the architecture with this index, or waits for the thread that does.
    fn device_unit(&self, index: usize) -> Result<&(Tokens, Outline), Failed> {
        let read = || {
            let tokens = self.preprocess(index + 1)?.tokens;
            self.outline(&tokens, device_pass::target(self, index)).map(|outline| (tokens, outline))
        };
        self.device_units[index]
            .get_or_init(|| self.messages.on_behalf_of(index + 1, read))
            .as_ref()
            .map_err(|&failed| failed)
    }

    fn outline(&self, tokens: &Tokens, target: Target) -> Result<Outline, Failed> {
        let outline = self.timed("skim", || sema::settled_outline(self.session, tokens, target));
        outline.map_err(|problems| self.fail(&problems))
    }

    fn timed<T>(&self, phase: &str, work: impl FnOnce() -> T) -> T {
        self.session.sources.trace.phase(phase, work)
    }

    fn report(&self, diagnostics: &[Diagnostic]) {
        diagnostics.iter().for_each(|diagnostic| self.messages.add(Message::Own(diagnostic.clone())));
    }

    fn relay(&self, text: &str) {
        self.messages.add(Message::Relayed(text.into()));
    }

    fn steering<'s>(&'s self, tokens: &'s Tokens) -> Steering<'s> {
        Steering::new(&self.request.warnings, self.session, tokens)
    }

    /// Reports warnings as the flags and the pragmas among `tokens` ask.
    fn warn(&self, tokens: &Tokens, warnings: &[Diagnostic]) {
        let steering = self.steering(tokens);
        warnings.iter().filter_map(|it| steering.judge(it.clone())).for_each(|it| self.report(&[it]));
    }

    fn fail(&self, diagnostics: &[Diagnostic]) -> Failed {
        self.report(diagnostics);
        Failed
    }

    fn dependencies(&self) -> Vec<(std::path::PathBuf, bool)> {
        let mut seen = base::HashSet::from_iter([self.request.source.as_os_str()]);
        let files = self.read.iter().filter_map(OnceLock::get).flatten().map(|&id| self.session.sources.file(id));
        let headers = files
            .filter(|file| file.origin != Origin::BuiltIn && seen.insert(file.path.as_os_str()))
            .map(|file| (file.path.clone(), file.origin.is_system()));
        let first = std::iter::once((self.request.source.clone(), false));
        first.chain(self.compiler.own_headers()).chain(headers).collect()
    }
}
