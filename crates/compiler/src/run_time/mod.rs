//! Compilation in NVRTC's dialect: device code alone, from memory, with no host compiler.

mod dialect;
mod files;

use crate::{Failed, PreprocessorOption, device_pass, macros, supplement};
use base::{Diagnostic, HashSet, Origin, Session};
use cxx::Root;
use files::ProgramFiles;
use ir::libdevice::Library;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;
use syntax::outline::KeptOutlines;
use syntax::preprocess::{self, Config, FileSystem, Files, IncludeFolder, Input, Kept, Preprocessed, Search};
use syntax::steering::Steering;
use syntax::{Pos, Pragma, Tokens};
use target::{Dialect, Target};

/// The pragma that holds a name expression, and the file in which messages place it.
const NAME_PRAGMA: &str = "nv_mangled_name";
const NAME_FILE: &str = "__nv_name_map";

/// What is taken from a toolkit.
pub struct Toolchain {
    /// Its major, minor and build numbers.
    pub version: (u32, u32, u32),
    pub include_dirs: Vec<PathBuf>,
    pub libdevice_file: Option<PathBuf>,
    /// Read at its first use.
    pub libdevice: OnceLock<Result<Option<Library>, Diagnostic>>,
}

pub struct Text {
    pub name: PathBuf,
    pub bytes: Vec<u8>,
}

pub struct Program {
    pub source: Text,
    /// An `#include` finds these by their exact names, before any file.
    pub headers: Vec<Text>,
    /// Kernels, and addresses of variables, that are wanted by their symbols.
    pub name_expressions: Vec<String>,
}

#[derive(Clone)]
pub struct Settings {
    pub target: Target,
    pub preprocessor: Vec<PreprocessorOption>,
    /// Whether `#include "..."` looks in the folder of the file that holds it.
    pub searches_beside: bool,
    /// Leaves out the runtime's types and the texture functions.
    pub minimal: bool,
    pub int128: bool,
    pub float128: bool,
    /// Whether `std::move` and `std::forward` are built in.
    pub move_and_forward: bool,
    pub initializer_list: bool,
    /// The PTX is to be empty.
    pub syntax_only: bool,
    pub warnings: base::warning::Policy,
    pub debugging: opt::Debugging,
    /// Seconds since 1970, for `__DATE__` and `__TIME__`.
    pub now: u64,
}

impl Settings {
    /// With NVRTC's defaults.
    pub fn new(target: Target, now: u64) -> Settings {
        Settings {
            target,
            preprocessor: Vec::new(),
            searches_beside: true,
            minimal: false,
            int128: false,
            float128: false,
            move_and_forward: true,
            initializer_list: true,
            syntax_only: false,
            warnings: Default::default(),
            debugging: Default::default(),
            now,
        }
    }
}

pub struct Output {
    pub ptx: String,
    /// One for each name expression.
    pub symbols: Vec<String>,
}

/// What compilations with one toolkit and in one dialect leave to the next. A result never depends on it.
pub struct Workspace {
    pub session: Session,
    dialect: Dialect,
    headers: Kept,
    outlines: KeptOutlines,
}

/// One compilation.
pub struct Job<'a> {
    pub toolchain: &'a Toolchain,
    pub program: &'a Program,
    pub settings: &'a Settings,
    pub disk: &'a dyn FileSystem,
}

impl Workspace {
    pub fn new(dialect: Dialect) -> Workspace {
        Workspace { session: Session::default(), dialect, headers: Kept::default(), outlines: KeptOutlines::default() }
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Roughly the memory that it holds. Each compilation adds its source, so a caller starts afresh now and then.
    pub fn bytes(&self) -> usize {
        self.headers.bytes() + self.outlines.bytes()
    }

    /// Needs a large stack. The diagnostics refer to `self.session`.
    pub fn compile(&mut self, job: &Job, diagnostics: &mut Vec<Diagnostic>) -> Result<Output, Failed> {
        let mut warnings = Vec::new();
        let outcome = self.compile_or_explain(job, &mut warnings);
        diagnostics.append(&mut warnings);
        outcome.map_err(|errors| {
            diagnostics.extend(errors);
            Failed
        })
    }

    fn compile_or_explain(&mut self, job: &Job, warnings: &mut Vec<Diagnostic>) -> Result<Output, Vec<Diagnostic>> {
        let Job { toolchain, program, settings, disk } = *job;
        let (session, target) = (&self.session, Target { dialect: self.dialect, hostless: true, ..settings.target });
        let trace = &session.sources.trace;
        let system = ProgramFiles::new(program, disk);
        let files = Files::new(session, &system, self.dialect)
            .with_kept(&self.headers)
            .with_own_headers(supplement::ONLY_NVRTCS);
        let unit = trace.phase("preprocess", || preprocess(job, &files, self.dialect))?;
        let steering = Steering::new(&settings.warnings, session, &unit.tokens);
        warnings.extend(unit.warnings.iter().filter_map(|it| steering.judge(it.clone())).chain(steering.complaints()));
        let (tokens, own_files) = (&unit.tokens, HashSet::from_iter(files.given()));
        let outline = trace.phase("skim", || {
            sema::settle(session, tokens, target, self.outlines.skim(tokens, &session.names, &unit.milestones))
        })?;

        let names = name_expressions(session, tokens);
        let questions = sema::Hostless { own_files: &own_files, names: &names, has_int128: settings.int128 };
        let arena = bumpalo::Bump::new();
        let mut tu = sema::Tu::new(&arena, session, tokens, &outline, target);
        let roots = std::cell::RefCell::new(Vec::new());
        let finished = trace.phase("analyse", || {
            let ask = |tu: &mut sema::Tu| drop(roots.replace(sema::seed_hostless_roots(tu, &questions)));
            ask(&mut tu);
            sema::put_in_order(&mut tu, &ask);
            sema::finish(&mut tu)
        });
        warnings.extend(tu.take_warnings(&steering));
        finished?;

        let symbols = roots.into_inner().into_iter().flatten().map(|root| symbol_of(&mut tu, root)).collect();
        let mut unjudged = Vec::new();
        let lower = || lower::lower(&tu, &mut unjudged).map_err(|problem| vec![problem]);
        let mut module = if settings.syntax_only { ir::Module::default() } else { trace.phase("lower", lower)? };
        warnings.extend(unjudged.into_iter().filter_map(|it| steering.judge(it)));
        let read = || device_pass::read_libdevice(toolchain.libdevice_file.as_deref());
        let libdevice = toolchain.libdevice.get_or_init(read).as_ref().map_err(|problem| vec![problem.clone()])?;
        let options = opt::Options {
            target: &target,
            sources: &session.sources,
            libdevice: libdevice.as_ref(),
            debug: settings.debugging.clone(),
            run_jobs: None,
        };
        let ptx = device_pass::to_ptx(&mut module, &options).map_err(|problem| vec![problem])?;
        Ok(Output { ptx, symbols })
    }
}

fn name_expressions(session: &Session, tokens: &Tokens) -> Vec<Range<Pos>> {
    let word = session.names.intern(NAME_PRAGMA);
    let is_name = |pragma: &&Pragma| {
        tokens.tokens[pragma.words.start as usize].text == word
            && session.sources.file(pragma.loc.file).origin == Origin::BuiltIn
    };
    tokens.pragmas.iter().filter(is_name).map(|pragma| pragma.words.start + 1..pragma.words.end).collect()
}

/// A variable gets its symbol even if it is a constant, which would otherwise be private.
fn symbol_of(program: &mut cxx::Program, root: Root) -> String {
    let mangler = cxx::mangle::Mangler::new(program);
    let symbol = match root {
        Root::Function(id) => match program.functions[id].symbol {
            Some(symbol) => program.text(symbol).to_owned(),
            None => mangler.function(id, cxx::mangle::Variant::Complete),
        },
        Root::Variable(id) => mangler.variable(id),
    };
    drop(mangler);
    if let Root::Variable(id) = root {
        program.device.variable_symbols.insert(id, program.session.names.intern(&symbol));
    }
    base::ascii_symbol(&symbol)
}

fn preprocess(job: &Job, files: &Files, dialect: Dialect) -> Result<Preprocessed, Vec<Diagnostic>> {
    let Job { toolchain, program, settings, .. } = *job;
    // The toolkit's definitions are built into NVRTC, where a user's macro such as `mask` cannot reach them.
    let (mut before_prelude, mut after_prelude) = (String::new(), String::new());
    let (mut folders, mut includes) = (Vec::new(), Vec::new());
    for option in &settings.preprocessor {
        let mut folder = |path: &PathBuf, origin| folders.push(IncludeFolder { path: path.clone(), origin });
        match option {
            PreprocessorOption::Define(text) | PreprocessorOption::Undefine(text) => {
                let configures = ["_", "CUDA", "NDEBUG"].iter().any(|start| text.starts_with(start));
                macros::obey(if configures { &mut before_prelude } else { &mut after_prelude }, option);
            }
            PreprocessorOption::Include(path) => includes.push(Input::Include(path.clone())),
            PreprocessorOption::ToolkitDir(path) => folder(path, Origin::Toolkit),
            PreprocessorOption::Dir(path) => folder(path, Origin::User),
            _ => {}
        }
    }
    let toolkit =
        toolchain.include_dirs.iter().map(|path| IncludeFolder { path: path.clone(), origin: Origin::Toolkit });
    let own = supplement::own_folder();
    let mut inputs = vec![
        Input::Text { name: "<language>", text: dialect::language_macros(dialect) },
        Input::Text { name: "<built-in>", text: dialect::option_macros(toolchain, settings) + &before_prelude },
        Input::Library {
            name: "<warpcc>/prelude.h",
            text: include_str!("prelude.h"),
            folders: toolkit.chain([own]).collect(),
        },
        Input::Library { name: "<warpcc>/old_warp.h", text: supplement::OLD_WARP, folders: Vec::new() },
        Input::Text { name: "<command-line>", text: after_prelude },
    ];
    inputs.extend(includes.into_iter().chain([Input::Main(program.source.name.clone())]));
    inputs.extend(program.name_expressions.iter().map(|expression| Input::Text {
        name: NAME_FILE,
        text: format!("#pragma {NAME_PRAGMA} {}\n\n", expression.replace(['\n', '\r'], " ")),
    }));
    let config = Config {
        inputs,
        search: Search { searches_beside: settings.searches_beside, finds_given: true, ..Search::among(&folders) },
        features: &dialect::Answers::new(dialect),
        gnu_extensions: false,
        microsoft_extensions: false,
        text_only: false,
        now: settings.now,
    };
    preprocess::preprocess(files, &config)
}
