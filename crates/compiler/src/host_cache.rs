//! Reuses the host compiler's assembly and messages.
//!
//! An edit to a kernel moves the host code after it. So where the result cannot show a line's number, its key has none.

use super::{Compilation, Failed, Step};
use base::HashMap;
use memchr::memmem;
use std::cell::LazyCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use target::HostCompilerFamily;

/// With these the host compiler reads and writes no further file, and records no line.
#[rustfmt::skip]
const BLIND_TO_LINES: &[&str] = &[
    "-std", "-O", "-W", "-w", "-m", "-pthread", "-pedantic", "-pipe", "-ansi", "-nostdinc", "--sysroot=", "--target=", "--gcc-", "-g0",
    "-fPI", "-fabi-", "-falign", "-fassociative-math", "-fasynchronous-unwind-tables", "-fbuiltin", "-fcf-protection", "-fchar8_t",
    "-fcolor-diagnostics", "-fcommon", "-fconcepts", "-fconstexpr-", "-fcoroutines", "-fcx-", "-fdata-sections", "-fdebug-prefix-map=",
    "-fdiagnostics-color", "-fdiagnostics-show-", "-fexceptions", "-fexcess-precision=", "-fext-numeric-literals", "-ffast-math",
    "-ffile-prefix-map=", "-ffinite-math-only", "-ffp-", "-ffunction-sections", "-finline", "-flax-vector-conversions", "-flto",
    "-ffat-lto-objects", "-fmacro-prefix-map=", "-fmath-errno", "-fmax-errors=", "-fmessage-length=", "-fms-extensions",
    "-fomit-frame-pointer", "-fopenmp", "-fpermissive", "-fpic", "-fpie", "-fplt", "-frandom-seed=", "-frounding-math", "-frtti",
    "-fshort-", "-fsigned-", "-fsized-deallocation", "-fstack-clash-protection", "-fstack-protector", "-fstrict-", "-ftemplate-",
    "-ftls-model=", "-ftrapping-math", "-ftree-", "-funroll-", "-funsafe-math-optimizations", "-funsigned-", "-funwind-tables",
    "-fvisibility", "-fwrapv",
    "--cl=/EH", "--cl=/FS", "--cl=/Fd", "--cl=/G", "--cl=/MD", "--cl=/MT", "--cl=/O", "--cl=/RTC", "--cl=/W", "--cl=/Zc:", "--cl=/arch:",
    "--cl=/bigobj", "--cl=/fp:", "--cl=/nologo", "--cl=/permissive", "--cl=/std:", "--cl=/utf-8", "--cl=/vctoolsdir", "--cl=/w",
];
/// These record lines and the working folder, and use no further file either.
const DEBUG_FLAGS: &[&str] =
    &["-g1", "-g2", "-g3", "-ggdb", "-gdwarf", "-gline-tables-only", "-gz", "--cl=/Z7", "--cl=/Zi"];
/// They start as one of those does, but hand on other flags or look at the layout.
const NOT_BLIND: &[&str] =
    &["-Wp,", "-wrapper", "-mllvm", "-module", "-fopenmp-", "-Wleading-whitespace", "-Wtrailing-whitespace"];

/// How much the flags let the host compiler's result depend on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sight {
    Tokens,
    Lines,
    Unknown,
}

pub(super) fn sight(flags: &[impl AsRef<OsStr>]) -> Sight {
    let of_flag = |flag: &str| {
        let is_among = |prefixes: &[&str]| prefixes.iter().any(|prefix| flag.starts_with(prefix));
        match () {
            () if flag.starts_with("-fno-") || flag == "-fopenmp-simd" => Sight::Tokens,
            () if is_among(BLIND_TO_LINES) && !is_among(NOT_BLIND) => Sight::Tokens,
            () if flag == "-g" || is_among(DEBUG_FLAGS) => Sight::Lines,
            () => Sight::Unknown,
        }
    };
    flags.iter().map(|flag| flag.as_ref().to_str().map_or(Sight::Unknown, of_flag)).max().unwrap_or(Sight::Tokens)
}

/// Whether the host compiler is known to use only its input and its output under these flags.
pub fn uses_no_other_file(flags: &[impl AsRef<OsStr>]) -> bool {
    sight(flags) != Sight::Unknown
}

/// The messages, and the files that they may quote, each with the digest of its contents.
type Log = (Vec<u8>, Vec<(PathBuf, Option<u128>)>);

/// Lines of a log that only warpcc reads: the ordinal of the line that each speaks of, and what follows its number.
type Notices = Vec<(usize, String)>;

/// `run` carries out `command`, whose input is `text`. It is given all else that the result depends on.
pub(super) fn reuse_or_run(
    compilation: &Compilation,
    command: &Command,
    text: &[u8],
    run: impl FnOnce(&Step) -> Result<Output, Failed>,
) -> Result<Output, Failed> {
    let (request, sources) = (compilation.request, &compilation.session.sources);
    let (sight, scratch) = (sight(&request.host_flags), request.scratch.as_os_str().as_encoded_bytes());
    let is_passing = |bytes: &[u8]| memmem::find(bytes, scratch).is_some();
    let lasting = |word: &&OsStr| {
        let beside = request.beside_output.iter().flat_map(|file| [file.clone(), file.with_extension("")]);
        !is_passing(word.as_encoded_bytes()) && beside.into_iter().all(|file| file != *word)
    };
    let flags = || match sight {
        Sight::Unknown => Err("a flag of the host compiler may read or write other files"),
        _ => Ok((&request.host_flags, command.get_args().filter(lasting).collect::<Vec<_>>())),
    };
    let step = Step::new(compilation.cache, &sources.trace, &request.source, "host code".into())
        .only_with("the flags", flags)
        .only_with("the host compiler", || compilation.compiler.identity())
        .with("the working folder", || (sight == Sight::Lines).then_some(sources.working_folder.as_os_str()));
    let exact = LazyCell::new(|| step.clone().with("the text or its lines", || text));
    let is_movable =
        compilation.cache.is_some() && sight == Sight::Tokens && !reads_lines(text, compilation.compiler.family());
    let movable =
        is_movable.then(|| Lines::of(text)).map(|lines| (step.clone().with("the text", || lines.digest), lines));
    let moved = |(step, lines): &(Step, Lines)| step.load().map(|(stdout, notices)| (stdout, lines.log(notices)));
    let is_current = |(_, (_, quoted)): &(Vec<u8>, Log)| quoted.iter().all(|(path, digest)| contents(path) == *digest);
    let unmoved = || exact.load().filter(is_current).map(|(stdout, (stderr, _))| (stdout, stderr));
    let named = movable.as_ref().map_or_else(|| &*exact, |(step, _)| step);
    if let Some((stdout, stderr)) = movable.as_ref().and_then(moved).or_else(unmoved) {
        named.note_reuse();
        return Ok(Output { status: Default::default(), stdout, stderr });
    }
    named.note_run();
    let output = run(&step)?;
    if compilation.cache.is_none() || !output.status.success() || is_passing(&output.stderr) {
        return Ok(output);
    }
    // g++ marks inline assembly with its line.
    if let Some((step, lines)) = movable.as_ref().filter(|_| memmem::find(&output.stdout, b"\" 1\n").is_none())
        && let Some(notices) = lines.notices(&output.stderr)
    {
        step.save(&output.stdout, &notices);
    } else if let Some(quoted) = quoted_files(compilation, text, &output.stderr) {
        exact.save(&output.stdout, &(&output.stderr, quoted));
    }
    Ok(output)
}

fn contents(path: &Path) -> Option<u128> {
    std::fs::read(path).ok().map(|bytes| store::key(&bytes[..]))
}

/// `None` if one of them is not as this build has read it.
fn quoted_files(compilation: &Compilation, text: &[u8], log: &[u8]) -> Option<Vec<(PathBuf, Option<u128>)>> {
    let markers = if log.is_empty() { &[][..] } else { text }.split(|&byte| byte == b'\n').filter_map(marker);
    let names: base::HashSet<&[u8]> = markers.map(|marker| marker.file).collect();
    let is_quoted = |name: &&[u8]| name.contains(&b'\\') || !name.is_ascii() || memmem::find(log, name).is_some();
    let describe = |name: &[u8]| {
        let name = str::from_utf8(name).ok()?.replace("\\\\", "\\");
        let (path, mut files) = (PathBuf::from(name), compilation.session.sources.files());
        let (read, digest) = (files.find(|file| file.path == path)?, contents(&path));
        (read.origin == base::Origin::BuiltIn || digest == Some(store::key(read.text.as_bytes())))
            .then_some((path, digest))
    };
    names.into_iter().filter(|name| !name.starts_with(b"<")).filter(is_quoted).map(describe).collect()
}

/// Whether code may ask where it stands, or a literal may hold what looks like empty lines and markers.
fn reads_lines(text: &[u8], family: HostCompilerFamily) -> bool {
    let has = |word: &str| memmem::find(text, word.as_bytes()).is_some();
    let is_raw = |at: usize| {
        let is_delimiter = |byte: &&u8| !b" ()\\\n".contains(byte);
        text.get(at + 2 + text[at + 2..].iter().take(16).take_while(is_delimiter).count()) == Some(&b'(')
    };
    // clang names a lambda by its place.
    let names_types =
        || ["__PRETTY_FUNCTION__", "FUNCSIG", "FUNCTION__", "__builtin_dump_struct", "annotat"].into_iter().any(has);
    ["__builtin_LINE", "__builtin_COLUMN", "__builtin_source_location", "omp error"].into_iter().any(has)
        || family == HostCompilerFamily::Clang && (names_types() || has("pragma omp"))
        || memmem::find_iter(text, b"R\"").any(is_raw)
}

pub(super) struct Marker<'t> {
    pub line: u64,
    pub file: &'t [u8],
    pub flags: &'t [u8],
}

pub(super) fn marker(line: &[u8]) -> Option<Marker<'_>> {
    let rest = line.strip_prefix(b"# ")?;
    let (number, rest) = rest.split_at(memchr::memchr(b' ', rest)?);
    let (file, flags) = rest.get(2..)?.split_at(memchr::memrchr(b'"', rest)?.checked_sub(2)?);
    Some(Marker { line: str::from_utf8(number).ok()?.parse().ok()?, file, flags: &flags[1..] })
}

/// The text's lines, numbered as they come.
struct Lines<'t> {
    /// Of the text with those ordinals. Which tokens share a line shows in unoptimised code.
    digest: u128,
    /// The file and the number of each.
    places: Vec<(&'t [u8], u64)>,
}

impl<'t> Lines<'t> {
    fn of(text: &'t [u8]) -> Self {
        let (mut files, mut places) = (HashMap::<&[u8], usize>::default(), Vec::new());
        let mut ordinals = HashMap::with_capacity_and_hasher(text.len() / 32, Default::default());
        let (mut hasher, mut file, mut number, mut is_system) = (store::Hasher::new(), (0, &text[..0]), 1, false);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            if let Some(marker) = marker(line) {
                let count = files.len();
                (file, number) = ((*files.entry(marker.file).or_insert(count), marker.file), marker.line);
                is_system = marker.flags.ends_with(b"3");
                if file.0 == count || !matches!(marker.flags, b"" | b" 3") {
                    hasher.update(&[b"#", marker.file, b"\"", marker.flags, b"\n"].concat());
                }
                continue;
            }
            if !line.is_empty() {
                let ordinal = *ordinals.entry((file.0 as u32, number as u32)).or_insert(places.len() as u32);
                places.extend((ordinal as usize == places.len()).then_some((file.1, number)));
                let head = [u32::from(is_system), file.0 as u32, ordinal, line.len() as u32];
                hasher.update(head.map(u32::to_le_bytes).as_flattened());
                hasher.update(line);
            }
            number += 1;
        }
        Lines { digest: hasher.digest128(), places }
    }

    /// `None` if the log has more, or speaks of a line that is not among these.
    fn notices(&self, log: &[u8]) -> Option<Notices> {
        let ordinals = LazyCell::new(|| self.places.iter().copied().zip(0..).collect::<HashMap<_, usize>>());
        let split = |line: &String| {
            let (path, number) = hostcc::place(line)?;
            let path = path.to_str()?;
            let rest = line.strip_prefix(&format!("{path}:{number}"))?;
            Some((*ordinals.get(&(path.as_bytes(), number.into()))?, rest.to_owned()))
        };
        host::only_notices(log)?.iter().map(split).collect()
    }

    fn log(&self, notices: Notices) -> Vec<u8> {
        let line = |(ordinal, rest): (usize, String)| {
            let (file, number) = self.places[ordinal];
            [file, format!(":{number}{rest}").as_bytes()].concat()
        };
        notices.into_iter().flat_map(line).collect()
    }
}
