//! What the host compiler says about itself: its macros, include folders and `__has_*` answers.

use base::{Dialect, HostAbi, HostCompilerFamily, LongDouble};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write as _;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, PoisonError};
use syntax::preprocess::Features;

/// Runs a tool to its end with its output captured.
pub type RunTool<'a> = &'a (dyn Fn(&mut Command) -> Result<Output, String> + Sync);

const OPERATORS: &[&str] = &[
    "__building_module",
    "__has_attribute",
    "__has_builtin",
    "__has_c_attribute",
    "__has_constexpr_builtin",
    "__has_cpp_attribute",
    "__has_declspec_attribute",
    "__has_extension",
    "__has_feature",
    "__has_warning",
    "__is_identifier",
    "__is_target_arch",
    "__is_target_environment",
    "__is_target_os",
    "__is_target_vendor",
];
const OPERATOR_PROBE: &str = "#define __warpcc_knows";
const ENVIRONMENT: &[&str] = &["CPATH", "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH", "PATH"];
/// Part of every cache key, so that a change of format leaves old entries unread.
const CACHE_FORMAT: u32 = 2;

pub struct HostCompiler<'a> {
    program: &'a Path,
    flags: &'a [OsString],
    run: RunTool<'a>,
    /// Lines of `#define`.
    pub(crate) macros: String,
    pub(crate) folders: Vec<PathBuf>,
    /// Those of the folders that are the C++ library's.
    pub(crate) library_folders: Vec<PathBuf>,
    operators: Vec<String>,
    /// The programs behind the compiler's driver, as lines of identity and path. A wrapper can hide their upgrade.
    back_ends: Vec<String>,
    answers: Mutex<BTreeMap<String, u64>>,
    cache_file: Option<PathBuf>,
}

fn identity(path: &Path) -> String {
    path.metadata().map_or_else(|_| "-".into(), |file| format!("{}:{}:{}", file.ino(), file.size(), file.mtime()))
}

fn cache_key(program: &Path, flags: &[OsString]) -> u64 {
    let mut hasher = DefaultHasher::new();
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&search_path).map(|folder| folder.join(program)).find(|path| path.is_file());
    (CACHE_FORMAT, program, identity(found.as_deref().unwrap_or(program))).hash(&mut hasher);
    // Of the warning flags, only those about deprecation change a macro.
    let is_warning = |flag: &str| flag.starts_with("-W") && !flag.starts_with("-Wp,") && !flag.contains("deprecated");
    flags.iter().filter(|flag| !flag.to_str().is_some_and(is_warning)).for_each(|flag| flag.hash(&mut hasher));
    ENVIRONMENT.iter().for_each(|name| std::env::var_os(name).hash(&mut hasher));
    if flags.iter().any(|flag| flag.as_encoded_bytes().ends_with(b"=native")) {
        std::fs::read("/proc/sys/kernel/hostname").ok().hash(&mut hasher);
    }
    hasher.finish()
}

/// The include folders that `-v` prints.
fn search_list(log: &str) -> Vec<PathBuf> {
    let list = log.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
    list.map_while(|line| line.strip_prefix(' ')).map(PathBuf::from).collect()
}

impl<'a> HostCompiler<'a> {
    pub fn probe(
        program: &'a Path,
        flags: &'a [OsString],
        cache: Option<&Path>,
        run: RunTool<'a>,
    ) -> Result<Self, String> {
        let cache_file = cache.map(|folder| folder.join(format!("host-{:016x}", cache_key(program, flags))));
        let blank = || HostCompiler {
            program,
            flags,
            run,
            macros: String::new(),
            folders: Vec::new(),
            library_folders: Vec::new(),
            operators: Vec::new(),
            back_ends: Vec::new(),
            answers: Mutex::default(),
            cache_file: cache_file.clone(),
        };
        blank().load().map_or_else(|| blank().ask(), Ok)
    }

    /// The compiler with the user's flags.
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.program);
        command.args(self.flags);
        command
    }

    fn preprocess(&self, text: &str, flags: &[&str]) -> Result<(String, String), String> {
        let written =
            tempfile::NamedTempFile::new().and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file));
        let input = written.map_err(|error| format!("cannot write a temporary file: {error}"))?;
        let mut command = self.command();
        command.args(["-w", "-x", "c++", "-E"]).args(flags).arg(input.path()).env("LC_ALL", "C");
        let output = (self.run)(&mut command)?;
        let [out, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        if !output.status.success() {
            let errors: Vec<_> = log.lines().filter(|line| line.contains("error: ")).collect();
            let why = if errors.is_empty() { log.trim().to_owned() } else { errors.join("\n") };
            return Err(format!("the host compiler '{}' failed: {why}", self.program.display()));
        }
        Ok((out, log))
    }

    fn ask(mut self) -> Result<Self, String> {
        let tests: String =
            OPERATORS.iter().map(|name| format!("#ifdef {name}\n{OPERATOR_PROBE}{name}\n#endif\n")).collect();
        let (macros, log) = self.preprocess(&tests, &["-dM", "-v"])?;
        for line in macros.lines().filter(|line| line.starts_with("#define ")) {
            match line.strip_prefix(OPERATOR_PROBE) {
                Some(operator) => self.operators.push(operator.trim().into()),
                None => self.macros.extend([line, "\n"]),
            }
        }
        if self.macro_value("__GNUC__").is_none() || self.macro_value("__cplusplus").is_none() {
            return Err(format!("the host compiler '{}' is neither g++ nor clang++", self.program.display()));
        }
        self.folders = search_list(&log);
        let without_library = search_list(&self.preprocess("", &["-nostdinc++", "-v"])?.1);
        self.library_folders = self.folders.iter().filter(|it| !without_library.contains(it)).cloned().collect();
        let commands =
            log.lines().filter(|line| line.contains(" -E ")).filter_map(|line| line.split_whitespace().next());
        let programs = commands.map(|word| word.trim_matches('"')).filter(|word| word.starts_with('/'));
        self.back_ends = programs.map(|path| format!("{} {path}", identity(path.as_ref()))).collect();
        self.save(&BTreeMap::new());
        Ok(self)
    }

    fn load(mut self) -> Option<Self> {
        let text = std::fs::read_to_string(self.cache_file.as_ref()?).ok()?;
        let answers = self.answers.get_mut().ok()?;
        for line in text.strip_suffix("end\n")?.lines() {
            match line.split_once(' ')? {
                ("#define", _) => self.macros.extend([line, "\n"]),
                ("folder", path) => self.folders.push(path.into()),
                ("library", path) => self.library_folders.push(path.into()),
                ("operator", name) => self.operators.push(name.into()),
                ("program", entry) => {
                    entry.split_once(' ').filter(|&(known, path)| known == identity(path.as_ref()))?;
                    self.back_ends.push(entry.into());
                }
                (value, question) => _ = answers.insert(question.into(), value.parse().ok()?),
            }
        }
        Some(self)
    }

    /// A cache that cannot be written only costs time.
    fn save(&self, answers: &BTreeMap<String, u64>) -> Option<()> {
        let path = self.cache_file.as_ref()?;
        let mut text = self.macros.clone();
        self.folders.iter().for_each(|folder| _ = writeln!(text, "folder {}", folder.display()));
        self.library_folders.iter().for_each(|folder| _ = writeln!(text, "library {}", folder.display()));
        self.operators.iter().for_each(|name| _ = writeln!(text, "operator {name}"));
        self.back_ends.iter().for_each(|entry| _ = writeln!(text, "program {entry}"));
        answers.iter().for_each(|(question, value)| _ = writeln!(text, "{value} {question}"));
        std::fs::create_dir_all(path.parent()?).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent()?).ok()?;
        file.write_all((text + "end\n").as_bytes()).ok()?;
        file.persist(path).ok().map(drop)
    }

    /// What has been asked under other flags, and is likely to be asked again.
    fn earlier_questions(&self) -> Option<Vec<String>> {
        let entries = std::fs::read_dir(self.cache_file.as_ref()?.parent()?).ok()?.flatten();
        let caches = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"host-"));
        let largest = caches.max_by_key(|entry| entry.metadata().map_or(0, |file| file.len()))?;
        let text = std::fs::read_to_string(largest.path()).ok()?;
        let questions = text
            .lines()
            .filter(|line| line.starts_with(|first: char| first.is_ascii_digit()))
            .filter_map(|line| line.split_once(' '));
        let is_known = |question: &&str| {
            question.split_once('(').is_some_and(|(name, _)| self.operators.iter().any(|own| own == name))
        };
        Some(questions.map(|(_, question)| question).filter(is_known).map(String::from).collect())
    }

    fn evaluate(&self, questions: &[String]) -> Result<Vec<u64>, String> {
        let text: String = questions.iter().map(|question| format!("@ {question}\n")).collect();
        let (out, _) = self.preprocess(&text, &["-P"])?;
        let values = out.split('@').skip(1).map(|value| value.trim().trim_end_matches('L').parse().ok());
        let values = values.collect::<Option<Vec<u64>>>().filter(|values| values.len() == questions.len());
        values.ok_or_else(|| "the host compiler's answer is not a number".into())
    }

    pub fn macro_value(&self, name: &str) -> Option<&str> {
        self.macros.lines().find_map(|line| line.strip_prefix("#define ")?.strip_prefix(name)?.strip_prefix(' '))
    }

    fn number(&self, name: &str) -> u32 {
        self.macro_value(name).and_then(|value| value.trim_end_matches('L').parse().ok()).unwrap_or(0)
    }

    pub fn dialect(&self) -> Dialect {
        match self.number("__cplusplus") {
            ..=199711 => Dialect::Cxx98,
            199712..=201103 => Dialect::Cxx11,
            201104..=201402 => Dialect::Cxx14,
            201403..=201703 => Dialect::Cxx17,
            201704..=202002 => Dialect::Cxx20,
            _ => Dialect::Cxx23,
        }
    }

    pub fn family(&self) -> HostCompilerFamily {
        if self.macro_value("__clang__").is_some() { HostCompilerFamily::Clang } else { HostCompilerFamily::Gcc }
    }

    pub fn major_version(&self) -> u32 {
        self.number(if self.family() == HostCompilerFamily::Clang { "__clang_major__" } else { "__GNUC__" })
    }

    /// For a flag such as `-fshort-enums`, which no macro reflects.
    fn is_on(&self, flag: &str) -> bool {
        let negation = format!("{}no-{}", &flag[..2], &flag[2..]);
        self.flags.iter().rfind(|&given| given == flag || *given == *negation).is_some_and(|given| given == flag)
    }

    pub fn abi(&self) -> HostAbi {
        let (packs, is_gcc) = (self.is_on("-fpack-struct"), self.family() == HostCompilerFamily::Gcc);
        let limit =
            self.flags.iter().rev().find_map(|flag| flag.to_str()?.strip_prefix("-fpack-struct=")?.parse().ok());
        HostAbi {
            family: self.family(),
            char_is_signed: self.macro_value("__CHAR_UNSIGNED__").is_none(),
            wchar_is_signed: self.macro_value("__WCHAR_UNSIGNED__").is_none(),
            wchar_is_short: self.number("__SIZEOF_WCHAR_T__") == 2,
            enums_are_short: self.is_on("-fshort-enums"),
            classes_are_packed: packs && is_gcc,
            pack_limit: limit.or((packs && !is_gcc).then_some(1)),
            bit_fields_are_microsofts: self.is_on("-mms-bitfields"),
            bit_fields_are_unsigned: is_gcc && self.is_on("-funsigned-bitfields"),
            long_double: match self.number("__LDBL_MANT_DIG__") {
                113 => LongDouble::Quad,
                53 => LongDouble::Double,
                106 => LongDouble::DoubleDouble,
                _ => LongDouble::X87,
            },
            unnamed_bit_fields_align: self.macro_value("__aarch64__").is_some(),
            marks_virtual_in_adjustment: self.macro_value("__aarch64__").is_some(),
            version: self.major_version(),
            gcc_abi: self.number("__GXX_ABI_VERSION").saturating_sub(1000),
        }
    }
}

impl Features for HostCompiler<'_> {
    fn operators(&self) -> &[String] {
        &self.operators
    }

    fn answer(&self, operator: &str, operand: &str, likely_next: &dyn Fn() -> Vec<String>) -> Result<u64, String> {
        let question = format!("{operator}({operand})");
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&value) = answers.get(&question) {
            return Ok(value);
        }
        let mut questions = vec![question];
        // A library's own macro may paste the underscores on.
        let others =
            likely_next().into_iter().flat_map(|word| ["", "__"].map(|prefix| format!("{operator}({prefix}{word})")));
        let earlier = if answers.is_empty() { self.earlier_questions().unwrap_or_default() } else { Vec::new() };
        questions.extend(others.chain(earlier).filter(|other| !answers.contains_key(other)));
        // A guess may not suit the operator.
        let values = self.evaluate(&questions).or_else(|_| self.evaluate(&questions[..1]))?;
        let value = values[0];
        answers.extend(questions.into_iter().zip(values));
        self.save(&answers);
        Ok(value)
    }
}
