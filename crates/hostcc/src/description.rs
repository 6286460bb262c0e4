//! One run of the host compiler's preprocessor, what it shows, and when that may be kept.
//!
//! g++ names every file and folder that it looks at, so its description is kept while those stay as they are. What a
//! wrapper or clang looks at cannot be listed, so they are asked on every run. `docs/caches.md` has the whole list.

use crate::probe::Probe;
use serde::{Deserialize, Serialize};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use store::{Entry, Watch};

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
    "__is_target_variant_environment",
    "__is_target_variant_os",
    "__is_target_vendor",
];
const OPERATOR_PROBE: &str = "#define __warpcc_knows";

/// The variables by which g++ finds its parts and its headers.
const ENVIRONMENT: &[&str] = &[
    "COMPILER_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "GCC_EXEC_PREFIX",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "LIBRARY_PATH",
    "PATH",
];

/// Flags whose meaning is all in their text, but for the exceptions in [`is_self_contained`].
const SELF_CONTAINED: &[&str] =
    &["-std=", "-O", "-g", "-f", "-m", "-W", "-w", "-p", "-ansi", "-nostdinc", "--coverage", "--param", "--sysroot="];

#[derive(Default, Serialize, Deserialize)]
pub struct Description {
    /// Lines of `#define`.
    pub macros: String,
    pub operators: Vec<String>,
    pub quote_folders: Vec<PathBuf>,
    /// From `CPATH`, or from an `-I` that a wrapper adds.
    pub user_folders: Vec<PathBuf>,
    pub system_folders: Vec<PathBuf>,
    /// The headers that the compiler reads by itself before any source.
    pub headers: Vec<PathBuf>,
    /// The command that the compiler's driver runs. It has the flags of wrappers, specs and argument files too.
    pub back_end: Vec<String>,
    /// The program that was run, unless it is a wrapper, which may treat a compilation otherwise than this question.
    pub driver: Option<PathBuf>,
}

impl Description {
    pub(crate) fn of(probe: &Probe, cache: Option<&Path>) -> Result<Description, String> {
        let program = locate(probe.program);
        let variables = ENVIRONMENT.iter().map(|name| env::var_os(name).unwrap_or_default());
        let key = [program.clone().into()].into_iter().chain(variables).chain(probe.flags.iter().cloned());
        let cache = cache.filter(|_| probe.flags.iter().all(is_self_contained));
        let entry = Entry::new(cache, "host", key.map(OsString::into_encoded_bytes));
        if let Some(kept) = entry.load() {
            return Ok(kept);
        }
        let tests: String =
            OPERATORS.iter().map(|name| format!("#ifdef {name}\n{OPERATOR_PROBE}{name}\n#endif\n")).collect();
        let (output, log) = probe.preprocess(&tests, &["-dM", "-v", "-MD", "-MF", "-", "-MT", "probe"])?;
        let mut description = Description::read(&output, &log);
        let (is_gcc, real) = (is_gcc_itself(&program, &log), |path: &Path| path.canonicalize().ok());
        let is_own_back_end =
            description.back_end_program().and_then(real).is_some_and(|it| Some(it) == real(&program));
        description.driver = (is_gcc || is_own_back_end).then(|| program.clone());
        if is_gcc {
            entry.save(&description, &description.watched(&program, &log));
        }
        Ok(description)
    }

    fn read(output: &str, log: &str) -> Description {
        let (mut description, mut rule) = (Description::default(), String::new());
        for line in output.lines() {
            match line.strip_prefix(OPERATOR_PROBE) {
                Some(operator) => description.operators.push(operator.trim().into()),
                None if line.starts_with("#define ") => description.macros.extend([line, "\n"]),
                None => rule.push_str(line.trim_end_matches('\\')),
            }
        }
        let files = words(&rule).into_iter().map(PathBuf::from);
        description.headers = files.filter(|file| file.is_file()).collect();
        let command = back_end_command(log);
        description.back_end = words(command);
        description.quote_folders = search_list(log, "#include \"");
        let mut folders = search_list(log, "#include <");
        let cpath = env::var_os("CPATH").filter(|list| !list.is_empty());
        let is_in_cpath = |folder: &Path| {
            cpath.iter().flat_map(env::split_paths).any(|named| named == folder || named == *"" && folder == ".")
        };
        // g++ does not quote its command, so the words may have been split wrongly.
        let is_given = |folder: &Path| {
            ["", "/"].iter().any(|slash| command.contains(&format!(" -I {}{slash} ", folder.display())))
                || description.back_end.windows(2).any(|pair| pair[0] == "-I" && Path::new(&pair[1]) == folder)
        };
        let users = folders.iter().take_while(|folder| is_in_cpath(folder) || is_given(folder)).count();
        description.system_folders = folders.split_off(users);
        description.user_folders = folders;
        description
    }

    fn watched(&self, program: &Path, log: &str) -> Vec<Watch> {
        let ignored =
            log.lines().filter_map(|line| line.strip_prefix("ignoring ")?.split_once('"')?.1.strip_suffix('"'));
        // A back end or a specs file that appears in one of these would be used.
        let searched = ["COMPILER_PATH=", "LIBRARY_PATH="].into_iter().filter_map(|name| logged(log, name));
        let named = ignored.chain(searched.flat_map(|list| list.split(if cfg!(windows) { ';' } else { ':' })));
        let listed = [&self.user_folders, &self.system_folders, &self.headers].into_iter().flatten();
        let mut paths: Vec<&Path> = named.map(Path::new).chain(listed.map(PathBuf::as_path)).collect();
        paths.extend([program].into_iter().chain(self.back_end_program()));
        paths.sort();
        paths.dedup();
        paths.into_iter().map(Watch::on).collect()
    }

    pub fn back_end_program(&self) -> Option<&Path> {
        self.back_end.first().map(Path::new)
    }
}

fn back_end_command(log: &str) -> &str {
    log.lines().rfind(|line| line.starts_with(' ') && line.contains(" -E ")).unwrap_or_default()
}

fn words(line: &str) -> Vec<String> {
    // clang doubles the backslashes of Windows' paths, and g++ does not.
    let line = &if cfg!(windows) && !line.contains(r"\\") { line.replace('\\', r"\\") } else { line.into() };
    shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(String::from).collect())
}

fn logged<'a>(log: &'a str, prefix: &str) -> Option<&'a str> {
    log.lines().find_map(|line| line.strip_prefix(prefix))
}

/// The include folders that `-v` prints under `heading`.
pub fn search_list(log: &str, heading: &str) -> Vec<PathBuf> {
    let list = log.lines().skip_while(|line| !line.starts_with(heading)).skip(1);
    list.map_while(|line| line.strip_prefix(' ')).map(PathBuf::from).collect()
}

fn locate(program: &Path) -> PathBuf {
    let is_bare = program.components().count() == 1;
    let found = if is_bare { system::file::on_path(program) } else { system::file::program_at(program) };
    found.unwrap_or_else(|| program.to_owned())
}

fn is_self_contained(flag: &OsString) -> bool {
    flag.to_str().is_some_and(|flag| {
        let looks_elsewhere = flag.starts_with("-fplugin") || flag.starts_with("-Wp,") || flag.ends_with("=native");
        SELF_CONTAINED.iter().any(|prefix| flag.starts_with(prefix)) && !looks_elsewhere
    })
}

/// Whether g++ answered in person, with its built-in specs and a back end that can be watched.
fn is_gcc_itself(program: &Path, log: &str) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    let answerer = logged(log, "COLLECT_GCC=").and_then(|name| real(&locate(name.as_ref())));
    let back_end = back_end_command(log).split(' ').nth(1).map(|path| Path::new(path.trim_matches('"')));
    system::file::is_machine_code(program)
        && answerer.is_some_and(|answerer| Some(answerer) == real(program))
        && logged(log, "Reading specs from").is_none()
        && back_end.is_some_and(|path| path.is_absolute() && path.is_file())
}
