//! The options of `nvrtcCompileProgram`.

use crate::identity::Installation;
use base::warning::{Action, Promotion};
use compiler::PreprocessorOption as Pre;
use compiler::run_time::Settings;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::UNIX_EPOCH;
use target::{DebugInfo, Dialect, FloatMode, HostAbi, Target};

pub struct Options {
    pub settings: Settings,
    /// The architecture is an `sm_`.
    pub wants_cubin: bool,
    pub max_registers: Option<u32>,
    pub fast_compile: Option<String>,
    pub stack_protector: bool,
    pub ptxas: Vec<OsString>,
    /// Warnings about the options.
    pub complaints: Vec<String>,
    pub hides_numbers: bool,
    pub is_brief: bool,
    pub most_errors: usize,
    pub time_table: Option<PathBuf>,
    pub time_trace: Option<PathBuf>,
    /// Stands for the toolkit's own headers.
    bundled_headers: bool,
    is_optimised: bool,
    fast_math: bool,
    /// `-ftz`, `-prec-div`, `-prec-sqrt` and `-fmad`, which overrule `--use_fast_math` wherever they stand.
    floats: [Option<bool>; 4],
}

enum Form {
    Switch(fn(&mut Options)),
    Boolean(fn(&mut Options, bool)),
    /// Gives `None` for a value that is not valid.
    Word(fn(&mut Options, &str) -> Option<()>),
    /// A path or a macro, which may also follow a single letter directly.
    Text(fn(&mut Options, &OsStr)),
    Refused(&'static str),
}

use Form::*;

const LTO: &str =
    "LTO-IR is NVIDIA's own format, which warpcc does not write; ask for PTX or CUBIN, with -rdc=true to link it";
const TILES: &str = "warpcc does not support the tile API";

fn add(options: &mut Options, option: Pre) {
    options.settings.preprocessor.push(option);
}

fn target(options: &mut Options) -> &mut Target {
    &mut options.settings.target
}

fn steer(options: &mut Options, keys: &str, action: Action) -> Option<()> {
    for key in keys.split(',').map(str::trim) {
        options.complaints.extend(syntax::steering::obey_flag(&mut options.settings.warnings, key, action));
    }
    Some(())
}

fn number(word: &str) -> Option<()> {
    word.parse::<u32>().ok().map(drop)
}

/// By their long and short names, without dashes.
#[rustfmt::skip]
const TABLE: &[(&str, &str, Form)] = &[
    ("gpu-architecture", "arch", Word(|o, word| {
        let (kind, number) = word.split_once('_').filter(|(kind, _)| ["sm", "compute"].contains(kind))?;
        (o.wants_cubin, target(o).arch) = (kind == "sm", toolkit::parse_arch(number)?);
        Some(())
    })),
    ("device-c", "dc", Switch(|o| target(o).relocatable = true)),
    ("device-w", "dw", Switch(|o| target(o).relocatable = false)),
    ("relocatable-device-code", "rdc", Boolean(|o, is_on| target(o).relocatable = is_on)),
    ("extensible-whole-program", "ewp", Switch(|o| target(o).extensible = true)),
    ("device-debug", "G", Switch(|o| target(o).debug = DebugInfo::Full)),
    ("generate-line-info", "lineinfo", Switch(|o| target(o).debug = target(o).debug.max(DebugInfo::Lines))),
    ("dopt", "dopt", Word(|o, word| (word == "on").then(|| o.is_optimised = true))),
    ("Ofast-compile", "Ofc", Word(|o, word| ["0", "min", "mid", "max"].contains(&word).then(|| o.fast_compile = Some(word.into())))),
    ("ptxas-options", "Xptxas", Text(|o, word| o.ptxas.push(word.into()))),
    ("maxrregcount", "maxrregcount", Word(|o, word| word.parse().ok().map(|count| o.max_registers = Some(count)))),
    ("ftz", "ftz", Boolean(|o, is_on| o.floats[0] = Some(is_on))),
    ("prec-div", "prec-div", Boolean(|o, is_on| o.floats[1] = Some(is_on))),
    ("prec-sqrt", "prec-sqrt", Boolean(|o, is_on| o.floats[2] = Some(is_on))),
    ("fmad", "fmad", Boolean(|o, is_on| o.floats[3] = Some(is_on))),
    ("use_fast_math", "use_fast_math", Switch(|o| o.fast_math = true)),
    ("device-stack-protector", "device-stack-protector", Boolean(|o, is_on| o.stack_protector = is_on)),
    ("define-macro", "D", Text(|o, text| add(o, Pre::Define(text.to_string_lossy().into())))),
    ("undefine-macro", "U", Text(|o, name| add(o, Pre::Undefine(name.to_string_lossy().into())))),
    ("include-path", "I", Text(|o, folder| {
        add(o, if toolkit::has_headers(folder.as_ref()) { Pre::ToolkitDir(folder.into()) } else { Pre::Dir(folder.into()) })
    })),
    ("pre-include", "include", Text(|o, file| add(o, Pre::Include(file.into())))),
    ("no-source-include", "no-source-include", Switch(|o| o.settings.searches_beside = false)),
    ("use-bundled-headers", "use-bundled-headers", Text(|o, _| o.bundled_headers = true)),
    ("std", "std", Word(|o, word| {
        use Dialect::*;
        let known = [("c++03", Cxx98), ("c++11", Cxx11), ("c++14", Cxx14), ("c++17", Cxx17), ("c++20", Cxx20), ("c++23", Cxx23)];
        known.iter().find(|(name, _)| *name == word).map(|&(_, dialect)| target(o).dialect = dialect)
    })),
    ("builtin-move-forward", "builtin-move-forward", Boolean(|o, is_on| o.settings.move_and_forward = is_on)),
    ("builtin-initializer-list", "builtin-initializer-list", Boolean(|o, is_on| o.settings.initializer_list = is_on)),
    ("restrict", "restrict", Switch(|o| target(o).restricts_kernel_pointers = true)),
    ("device-as-default-execution-space", "default-device", Switch(|o| target(o).default_device = true)),
    ("device-int128", "device-int128", Switch(|o| o.settings.int128 = true)),
    ("device-float128", "device-float128", Switch(|o| o.settings.float128 = true)),
    ("minimal", "minimal", Switch(|o| o.settings.minimal = true)),
    ("fdevice-syntax-only", "fdevice-syntax-only", Switch(|o| o.settings.syntax_only = true)),
    ("disable-warnings", "w", Switch(|o| o.settings.warnings.is_silent = true)),
    ("diag-error", "diag-error", Word(|o, numbers| steer(o, numbers, Action::Error))),
    ("diag-suppress", "diag-suppress", Word(|o, numbers| steer(o, numbers, Action::Suppress))),
    ("diag-warn", "diag-warn", Word(|o, numbers| steer(o, numbers, Action::Warn))),
    ("Xcudafe", "Xcudafe", Word(|o, word| {
        let (action, numbers) = word.strip_prefix("--diag_")?.split_once('=')?;
        steer(o, numbers, Action::named(action)?)
    })),
    ("warning-as-error", "Werror", Word(|o, kinds| kinds.split(',').try_for_each(|kind| {
        match kind {
            "all-warnings" => o.settings.warnings.promotion = Promotion::Nvcc,
            "reorder" | "deprecated-declarations" | "conversion" => _ = o.settings.warnings.obey_flag(&format!("error={kind}")),
            _ => return None,
        }
        Some(())
    }))),
    ("Wreorder", "Wreorder", Switch(|o| _ = o.settings.warnings.obey_flag("reorder"))),
    ("Wconversion", "Wconversion", Switch(|o| _ = o.settings.warnings.obey_flag("conversion"))),
    ("display-error-number", "err-no", Switch(|o| o.hides_numbers = false)),
    ("no-display-error-number", "no-err-no", Switch(|o| o.hides_numbers = true)),
    ("brief-diagnostics", "brief-diag", Boolean(|o, is_on| o.is_brief = is_on)),
    ("fmax-errors", "fmax-errors", Word(|o, word| word.parse().ok().filter(|&most| most > 0).map(|most| o.most_errors = most))),
    ("time", "time", Text(|o, file| o.time_table = Some(file.into()))),
    ("fdevice-time-trace", "fdevice-time-trace", Text(|o, file| o.time_trace = Some(file.into()))),

    // These only allow or tune optimisations, or change how NVRTC itself works.
    ("extra-device-vectorization", "extra-device-vectorization", Switch(|_| {})),
    ("ffinite-math-only", "ffinite-math-only", Switch(|_| {})),
    ("fno-signed-zeros", "fno-signed-zeros", Switch(|_| {})),
    ("jump-table-density", "jtd", Word(|_, word| number(word))),
    ("optimization-info", "opt-info", Word(|_, word| (word == "inline").then_some(()))),
    ("split-compile", "split-compile", Word(|_, word| number(word))),
    ("modify-stack-limit", "modify-stack-limit", Boolean(|_, _| {})),
    ("no-cache", "no-cache", Switch(|_| {})),
    ("frandom-seed", "frandom-seed", Text(|_, _| {})),
    ("utf-8", "utf-8", Switch(|_| {})),
    // Headers are kept between calls in any case, and a source has to include those of its precompiled file.
    ("pch", "pch", Switch(|_| {})),
    ("create-pch", "create-pch", Text(|_, _| {})),
    ("use-pch", "use-pch", Text(|_, _| {})),
    ("pch-dir", "pch-dir", Text(|_, _| {})),
    ("pch-verbose", "pch-verbose", Boolean(|_, _| {})),
    ("pch-messages", "pch-messages", Boolean(|_, _| {})),
    ("instantiate-templates-in-pch", "instantiate-templates-in-pch", Boolean(|_, _| {})),

    ("dlink-time-opt", "dlto", Refused(LTO)),
    ("gen-opt-lto", "gen-opt-lto", Refused(LTO)),
    ("optix-ir", "optix-ir", Refused("OptiX IR is NVIDIA's own format, which warpcc does not write; OptiX also takes PTX")),
    ("enable-tile", "enable-tile", Refused(TILES)),
    ("default-tile", "default-tile", Refused(TILES)),
    ("tile-only", "tile-only", Refused(TILES)),
    ("simt-only", "simt-only", Refused(TILES)),
    ("tile-preview", "tile-preview", Refused(TILES)),
    ("diagnose-implicit-tile-var", "diagnose-implicit-tile-var", Refused(TILES)),
];

type Row = &'static (&'static str, &'static str, Form);

/// The option that `word` names, and the value in the same word.
fn split(word: &[u8]) -> Option<(Row, Option<&[u8]>)> {
    let (name, value) =
        word.iter().position(|&byte| byte == b'=').map_or((word, None), |at| (&word[..at], Some(&word[at + 1..])));
    let is_named = |(long, short, _): &Row| {
        name.strip_prefix(b"--") == Some(long.as_bytes()) || name.strip_prefix(b"-") == Some(short.as_bytes())
    };
    let joined = |row: Row| {
        let rest = word.strip_prefix(b"-")?.strip_prefix(row.1.as_bytes())?;
        (row.1.len() == 1 && matches!(row.2, Text(_))).then_some((row, Some(rest.trim_ascii_start())))
    };
    TABLE.iter().find(is_named).map(|row| (row, value)).or_else(|| TABLE.iter().find_map(joined))
}

impl Options {
    pub fn parse(words: &[&[u8]], installation: &Installation) -> Result<Options, String> {
        let mut options = Options::defaults(installation);
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            let unknown = || format!("unrecognized option {} found", String::from_utf8_lossy(word));
            let ((long, short, form), joined) = split(word.trim_ascii_start()).ok_or_else(unknown)?;
            let invalid = || format!("invalid value for --{long} (-{short})");
            let mut value = || joined.or_else(|| words.next());
            match form {
                Switch(apply) if joined.is_none() => apply(&mut options),
                Switch(_) => return Err(unknown()),
                Boolean(apply) => match value() {
                    Some(truth @ (b"true" | b"false")) => apply(&mut options, truth == b"true"),
                    _ => return Err(format!("--{long} (-{short}) expects true or false")),
                },
                Word(apply) => {
                    value().and_then(|word| apply(&mut options, str::from_utf8(word).ok()?)).ok_or_else(invalid)?
                }
                Text(apply) => apply(&mut options, &system::os_str(value().ok_or_else(invalid)?)),
                Refused(why) => return Err(format!("--{long} (-{short}) is not supported: {why}")),
            }
        }
        options.settle(installation)?;
        Ok(options)
    }

    fn defaults(installation: &Installation) -> Options {
        let assembler = &installation.assembler;
        let target = Target {
            arch: assembler.version.default_arch(),
            ptx_version: assembler.ptx_version,
            host: HostAbi::native(),
            ..Target::default()
        };
        let settings = Settings::new(target, UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs()));
        Options {
            settings,
            wants_cubin: false,
            max_registers: None,
            fast_compile: None,
            stack_protector: false,
            ptxas: Vec::new(),
            complaints: Vec::new(),
            hides_numbers: false,
            is_brief: false,
            most_errors: usize::MAX,
            time_table: None,
            time_trace: None,
            bundled_headers: false,
            is_optimised: false,
            fast_math: false,
            floats: [None; 4],
        }
    }

    /// Works out what follows from several options together.
    fn settle(&mut self, installation: &Installation) -> Result<(), String> {
        let ([flush, division, sqrt, contract], is_fast) = (self.floats, self.fast_math);
        let target = &mut self.settings.target;
        if !installation.assembler.archs.contains(&target.arch) {
            return Err("invalid value for --gpu-architecture (-arch)".into());
        }
        target.float = FloatMode {
            flush_denormals: flush.unwrap_or(is_fast),
            precise_division: division.unwrap_or(!is_fast),
            precise_sqrt: sqrt.unwrap_or(!is_fast),
            contract: contract.unwrap_or(true),
            approximate_functions: is_fast,
        };
        target.extensible &= !target.relocatable;
        target.relocatable |= target.extensible;
        match target.debug {
            DebugInfo::Full if self.is_optimised => target.debug = DebugInfo::Lines,
            DebugInfo::Full => target.opt_level = 0,
            _ => {}
        }
        let bundled = installation.toolchain.include_dirs.iter().filter(|_| self.bundled_headers);
        self.settings.preprocessor.extend(bundled.cloned().map(Pre::ToolkitDir));
        self.settings.debugging = compiler::Debugging::parse(&std::env::var("WARPCC_OPT").unwrap_or_default())?;
        Ok(())
    }
}
