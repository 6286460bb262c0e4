//! What the host compiler says about itself: its macros, include folders and `__has_*` answers.

use crate::description::{self, Description};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, OnceLock, PoisonError};
use store::{Entry, Watch};
use syntax::preprocess::Features;
use target::{
    Charset, Charsets, Cpu, CxxAbi, DataModel, Dialect, HostAbi, HostCompilerFamily, Inheritance, LongDouble,
    ObjectFormat,
};

/// Runs a tool to its end with its output captured.
pub type RunTool<'a> = &'a (dyn Fn(&mut Command) -> Result<Output, String> + Sync);

/// Flags that change no answer, and often differ from one file or folder to the next.
const INERT: &[&str] = &[
    "--cl=-Fd",
    "--cl=/Fd",
    "-W",
    "-fcoverage-compilation-dir=",
    "-fdebug-compilation-dir=",
    "-fdebug-prefix-map=",
    "-fdiagnostics-",
    "-ffile-prefix-map=",
    "-fmacro-prefix-map=",
    "-frandom-seed=",
    "-save-temps",
];

pub struct HostCompiler<'a> {
    probe: Probe<'a>,
    pub description: Description,
    /// Those of the folders that are the C++ library's.
    pub library_folders: Vec<PathBuf>,
    abi: OnceLock<HostAbi>,
    answers: Mutex<BTreeMap<String, u64>>,
    details: Entry,
    /// What has been asked under other flags, and is likely to be asked again.
    earlier_questions: Entry,
}

/// What further runs show. It depends on nothing but the description and the back end that it names.
#[derive(Serialize, Deserialize)]
struct Details {
    library_folders: Vec<PathBuf>,
    answers: BTreeMap<String, u64>,
}

/// The compiler with those of the user's flags that may change its answers.
pub(crate) struct Probe<'a> {
    pub program: &'a Path,
    pub flags: Vec<OsString>,
    run: RunTool<'a>,
}

fn is_inert(flag: &str) -> bool {
    // Of the warning flags, only those about deprecation change a macro.
    let matters = flag.starts_with("-Wp,") || flag.starts_with("-W") && flag.contains("deprecated");
    INERT.iter().any(|prefix| flag.starts_with(prefix)) && !matters
}

impl<'a> Probe<'a> {
    fn new(program: &'a Path, given: &[OsString], run: RunTool<'a>) -> Self {
        let (mut rest, mut flags) = (given.iter().cloned(), Vec::new());
        while let Some(flag) = rest.next() {
            match flag.to_str().unwrap_or_default() {
                name if name.starts_with("-X") => flags.extend([flag].into_iter().chain(rest.next())),
                name if is_inert(name) => {}
                _ => flags.push(flag),
            }
        }
        Probe { program, flags, run }
    }

    /// The compiler's output and its log.
    pub fn preprocess(&self, text: &str, flags: &[&str]) -> Result<(String, String), String> {
        // A file without a name cannot be left behind.
        let input = tempfile::tempfile().and_then(|mut file| {
            file.write_all(text.as_bytes())?;
            file.rewind().map(|()| file)
        });
        let own = ["-w", "-x", "c++", "-E"].iter().chain(flags).chain(&["-"]).map(OsString::from);
        let mut command = crate::command(self.program, self.flags.iter().cloned().chain(own));
        command.env("LC_ALL", "C");
        command.stdin(input.map_err(|error| format!("cannot write a temporary file: {error}"))?);
        let output = (self.run)(&mut command)?;
        let [out, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        if !output.status.success() {
            let errors: Vec<_> = log.lines().filter(|line| line.contains("error: ")).collect();
            let why = if errors.is_empty() { log.trim().to_owned() } else { errors.join("\n") };
            return Err(format!("the host compiler '{}' failed: {why}", self.program.display()));
        }
        Ok((out, log))
    }

    fn details(&self, description: &Description) -> Result<Details, String> {
        let others = description::search_list(&self.preprocess("", &["-nostdinc++", "-v"])?.1, "#include <");
        let library_folders = description.system_folders.iter().filter(|it| !others.contains(it)).cloned().collect();
        Ok(Details { library_folders, answers: BTreeMap::new() })
    }

    fn evaluate(&self, questions: &[String]) -> Result<Vec<u64>, String> {
        let text: String = questions.iter().map(|question| format!("@ {question}\n")).collect();
        let (out, _) = self.preprocess(&text, &["-P"])?;
        let values = out.split('@').skip(1).map(|value| value.trim().trim_end_matches('L').parse().ok());
        let values = values.collect::<Option<Vec<u64>>>().filter(|values| values.len() == questions.len());
        values.ok_or_else(|| "the host compiler's answer is not a number".into())
    }
}

/// The same on any machine that has the same compiler and gives it the same flags.
fn fingerprint(description: &Description) -> String {
    let command = description.back_end.iter().filter(|word| !is_inert(word));
    let folders = description.user_folders.iter().chain(&description.system_folders);
    let texts = [&description.macros].into_iter().chain(command).map(String::as_bytes);
    store::digest(texts.chain(folders.map(|folder| folder.as_os_str().as_encoded_bytes())))
}

impl<'a> HostCompiler<'a> {
    pub fn probe(
        program: &'a Path,
        flags: &'a [OsString],
        cache: Option<&Path>,
        run: RunTool<'a>,
    ) -> Result<Self, String> {
        let probe = Probe::new(program, flags, run);
        let description = Description::of(&probe, cache)?;
        let defines = |name: &str| description.macros.contains(&format!("#define {name} "));
        if !(defines("__cplusplus") && (defines("__GNUC__") || defines("__clang__"))) {
            return Err(format!("the host compiler '{}' is not g++, clang++ or clang-cl", program.display()));
        }
        let back_end = description.back_end_program().map(Watch::on);
        let key = [fingerprint(&description), format!("{back_end:?}")];
        let details = Entry::new(cache.filter(|_| back_end.is_some()), "answers", key);
        let Details { library_folders, answers } = match details.load() {
            Some(kept) => kept,
            None => probe.details(&description).inspect(|fresh| details.save(fresh, &[]))?,
        };
        let earlier_questions = Entry::new(cache, "questions", &description.operators);
        let (abi, answers) = (OnceLock::new(), answers.into());
        let compiler = HostCompiler { probe, description, library_folders, abi, answers, details, earlier_questions };
        let lacks_wchar = compiler.settings().any(|flag| flag == "-fno-wchar").then_some("no wchar_t of its own");
        match compiler.abi().unsupported().or(lacks_wchar) {
            Some(what) => {
                Err(format!("warpcc does not support the target of '{}', which has {what}", program.display()))
            }
            None => Ok(compiler),
        }
    }

    /// Tells this compiler, with its flags, from any that would compile the same text differently.
    pub fn fingerprint(&self) -> String {
        fingerprint(&self.description)
    }

    /// Differs whenever the programs or the flags that reach the back end do. The error says why that cannot be told.
    pub fn identity(&self) -> Result<u128, &'static str> {
        let Description { driver, back_end, macros, .. } = &self.description;
        let driver = driver.as_deref().ok_or("the host compiler is a wrapper or has a specs file")?;
        let names_file = |word: &String| {
            ["-load", "-fplugin", "-fpass-plugin", "-fprofile", "-fsanitize"].iter().any(|flag| word.starts_with(flag))
        };
        if back_end.iter().any(names_file) {
            return Err("the host compiler is set up to read other files");
        }
        let versions = [Some(driver), self.description.back_end_program()].map(|it| it.and_then(store::version_of));
        match versions {
            [Some(_), Some(_)] => Ok(store::key((versions, back_end, macros))),
            _ => Err("the host compiler has only just been written"),
        }
    }

    /// The headers that it reads by itself before any source, and whether each is a system header.
    pub fn own_headers(&self) -> impl Iterator<Item = (PathBuf, bool)> {
        let is_system = |header: &Path| self.description.system_folders.iter().any(|it| header.starts_with(it));
        self.description.headers.iter().map(move |header| (header.clone(), is_system(header)))
    }

    /// The user's flags, and then those that reached the back end.
    fn settings(&self) -> impl DoubleEndedIterator<Item = &str> {
        let given = self.probe.flags.iter().filter_map(|flag| flag.to_str());
        given.chain(self.description.back_end.iter().map(String::as_str))
    }

    /// What stands for the `=` at the start of an include folder.
    pub fn sysroot(&self) -> Option<&str> {
        let named = self.settings().rev().find_map(|flag| flag.strip_prefix("--sysroot="));
        let mut pairs = self.settings().zip(self.settings().skip(1));
        let value_of = |(flag, value)| ["-isysroot", "--sysroot"].contains(&flag).then_some(value);
        named.or_else(|| pairs.find_map(value_of))
    }

    pub fn macro_value(&self, name: &str) -> Option<&str> {
        self.description
            .macros
            .lines()
            .find_map(|line| line.strip_prefix("#define ")?.strip_prefix(name)?.strip_prefix(' '))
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
        if self.defines("__clang__") { HostCompilerFamily::Clang } else { HostCompilerFamily::Gcc }
    }

    pub fn major_version(&self) -> u32 {
        self.number(if self.family() == HostCompilerFamily::Clang { "__clang_major__" } else { "__GNUC__" })
    }

    /// Whether `__declspec` and its kin are keywords, as for any clang that builds for Microsoft's ABI.
    pub fn has_microsofts_keywords(&self) -> bool {
        self.defines("_MSC_VER") && self.setting("-fms-extensions") != Some(false)
    }

    /// For a flag such as `-fshort-enums`, which no macro reflects.
    fn setting(&self, flag: &str) -> Option<bool> {
        let negation = format!("{}no-{}", &flag[..2], &flag[2..]);
        self.settings().rfind(|&given| given == flag || given == negation).map(|given| given == flag)
    }

    fn is_on(&self, flag: &str) -> bool {
        self.setting(flag).unwrap_or(false)
    }

    /// Whether it lets the linker merge equal literals.
    pub fn merges_constants(&self) -> bool {
        self.setting("-fmerge-constants").unwrap_or(self.defines("__OPTIMIZE__"))
    }

    pub fn charsets(&self) -> Charsets {
        let named = |flag: &str| self.probe.flags.iter().rev().find_map(|given| given.to_str()?.strip_prefix(flag));
        let unless_utf8 = |flag: &str| named(flag).filter(|name| !name.eq_ignore_ascii_case("UTF-8")).map(Charset::new);
        let wide = named("-fwide-exec-charset=").map(Charset::new);
        Charsets { input: unless_utf8("-finput-charset="), narrow: unless_utf8("-fexec-charset="), wide }
    }

    fn defines(&self, name: &str) -> bool {
        self.macro_value(name).is_some()
    }

    fn cpu(&self) -> Cpu {
        let is_little_endian = self.macro_value("__BYTE_ORDER__") != Some("__ORDER_BIG_ENDIAN__");
        match () {
            () if self.number("__SIZEOF_POINTER__") == 4 => Cpu::Other32,
            () if self.defines("__x86_64__") => Cpu::X86_64,
            () if self.defines("__aarch64__") && is_little_endian => Cpu::Aarch64,
            () if self.defines("__powerpc64__") && is_little_endian => Cpu::Ppc64le,
            () => Cpu::Other64,
        }
    }

    fn data_model(&self) -> DataModel {
        let wchar_bits = 8 * self.number("__SIZEOF_WCHAR_T__");
        DataModel {
            long_bits: 8 * self.number("__SIZEOF_LONG__"),
            char_is_signed: !self.defines("__CHAR_UNSIGNED__"),
            wchar_bits,
            wchar_is_signed: !self.defines("__WCHAR_UNSIGNED__") && wchar_bits != 16,
            long_double: match self.number("__LDBL_MANT_DIG__") {
                113 => LongDouble::Quad,
                53 => LongDouble::Double,
                106 => LongDouble::DoubleDouble,
                _ => LongDouble::X87,
            },
        }
    }

    fn read_abi(&self) -> HostAbi {
        let (packs, is_gcc) = (self.is_on("-fpack-struct"), self.family() == HostCompilerFamily::Gcc);
        let limit = self.settings().rev().find_map(|flag| flag.strip_prefix("-fpack-struct=")?.parse().ok());
        HostAbi {
            cpu: self.cpu(),
            data: self.data_model(),
            cxx: if self.defines("_MSC_VER") { CxxAbi::Microsoft } else { CxxAbi::Itanium },
            objects: match () {
                () if self.defines("__ELF__") => ObjectFormat::Elf,
                () if self.defines("__MACH__") => ObjectFormat::MachO,
                () if self.defines("_WIN32") || self.defines("__CYGWIN__") => ObjectFormat::Coff,
                () => ObjectFormat::Elf,
            },
            charsets: self.charsets(),
            family: self.family(),
            version: self.major_version(),
            gcc_abi: self.number("__GXX_ABI_VERSION").saturating_sub(1000),
            enums_are_short: self.is_on("-fshort-enums"),
            classes_are_packed: packs && is_gcc,
            pack_limit: limit.or((packs && !is_gcc).then_some(1)),
            bit_fields_are_microsofts: self.setting("-mms-bitfields").unwrap_or(self.defines("_WIN32")),
            member_pointers: self.settings().rev().find_map(|flag| match flag.strip_prefix("-fms-memptr-rep=")? {
                "single" => Some(Inheritance::Single),
                "multiple" => Some(Inheritance::Multiple),
                _ => Some(Inheritance::Unspecified),
            }),
            vtordisp: self
                .settings()
                .rev()
                .find_map(|flag| flag.strip_prefix("-vtordisp-mode=")?.parse().ok())
                .unwrap_or(1),
            delays_templates: self.is_on("-fdelayed-template-parsing"),
            bit_fields_are_unsigned: is_gcc && self.is_on("-funsigned-bitfields"),
        }
    }

    pub fn abi(&self) -> HostAbi {
        *self.abi.get_or_init(|| self.read_abi())
    }
}

impl Features for HostCompiler<'_> {
    fn operators(&self) -> &[String] {
        &self.description.operators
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
        let earlier: Vec<String> = self.earlier_questions.load().unwrap_or_default();
        let guesses = others.chain(earlier.iter().filter(|_| answers.is_empty()).cloned());
        questions.extend(guesses.filter(|other| !answers.contains_key(other)));
        // A guess may not suit the operator.
        let values = self.probe.evaluate(&questions).or_else(|_| self.probe.evaluate(&questions[..1]))?;
        let value = values[0];
        answers.extend(questions.into_iter().zip(values));
        self.details.save(&Details { library_folders: self.library_folders.clone(), answers: answers.clone() }, &[]);
        if answers.len() > earlier.len() {
            self.earlier_questions.save(&answers.keys().collect::<Vec<_>>(), &[]);
        }
        Ok(value)
    }
}
