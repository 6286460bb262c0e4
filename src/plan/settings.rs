//! What an object depends on besides its preprocessed text. `docs/caches.md` has the list.

use super::Planner;
use super::step::{Markers, Settings};
use crate::cli::{Language, Options, words};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use target::DebugInfo;

impl Planner<'_> {
    pub fn settings(&self, source: &Path) -> Settings {
        let options = self.options;
        let libdevice = self.toolkit.as_ref().and_then(|toolkit| toolkit.libdevice.as_deref());
        let passed_on = options.host_flags.iter().chain(&options.ptxas_flags);
        let files = passed_on.filter_map(|flag| named_file(flag)).chain(libdevice);
        let contents = files.map(|file| std::fs::read(file).unwrap_or_default());
        // The module id of a file that defines nothing comes from its place.
        let place = (options.relocatable || options.extensible).then(|| self.host.file_name(source));
        let folder = (options.device_debug != DebugInfo::None).then(|| self.host.debug_name(&working_folder()));
        let debugging = std::env::var_os("WARPCC_OPT");
        let facts = format!(
            "{:?}",
            (env!("CARGO_PKG_VERSION"), self.flags(), self.assembler.identity(), place, folder, debugging)
        );
        let has_line_tables = options.device_debug != DebugInfo::None || self.host.has_flag(&["-g"]);
        Settings {
            digest: store::digest([facts.into_bytes()].into_iter().chain(contents)),
            host_compiler: self.host.compiler.clone(),
            host_flags: self.host.compile_flags(Language::Cuda),
            markers: if self.host.has_flag(&["-P"]) { Markers::Without { has_line_tables } } else { Markers::With },
        }
    }

    /// Every option, from wherever it came, but those that only name files or show in the preprocessed text.
    fn flags(&self) -> String {
        let mut rest = Options { host_flags: self.host.flags_without_folders(), ..self.options.clone() };
        (rest.inputs, rest.output, rest.output_dir, rest.stage) = Default::default();
        (rest.preprocessor, rest.dependencies, rest.toolkit.path, rest.library_dirs) = Default::default();
        (rest.keep, rest.keep_dir, rest.dry_run, rest.verbose, rest.threads, rest.colour) = Default::default();
        (rest.time_trace, rest.time_table, rest.reproducer, rest.argument_files) = Default::default();
        format!("{rest:?} {:?} {:?}", self.gpus, self.toolkit.as_ref().map(|toolkit| toolkit.version))
    }

    /// The parts of a module id that do not come from the source: one for any module, and one that names its place.
    pub(super) fn module_seeds(&self, source: &Path, name: &Path, output: &Path) -> (String, String) {
        let (options, seed) = (self.options, self.host.value_of("-frandom-seed="));
        let defines = self.preprocessor(Language::Cuda).into_iter().filter_map(|option| match option {
            compiler::PreprocessorOption::Define(text) => Some(text),
            _ => None,
        });
        let mode = self.float_mode();
        let switches = [mode.flush_denormals, mode.precise_division, mode.precise_sqrt, mode.contract].map(u8::from);
        let named = [name.as_os_str(), seed.unwrap_or_default()].map(|text| text.as_encoded_bytes().to_vec());
        let module = store::digest(named.into_iter().chain([switches.to_vec()]).chain(defines.map(String::into_bytes)));
        // Scratch files have passing names, and differ from each other in their last part.
        let place = |file: &Path| match file.strip_prefix(&self.scratch) {
            Ok(rest) if self.links() || !options.keep => rest.to_owned(),
            _ => self.host.file_name(file),
        };
        let places = [source, output].map(|file| place(file).into_os_string().into_encoded_bytes());
        (module, store::digest(places.iter().filter(|_| seed.is_none())))
    }
}

/// As the host compilers name it in debug data: by `PWD`, which keeps symbolic links, if that is up to date.
pub(super) fn working_folder() -> PathBuf {
    let real = std::env::current_dir().unwrap_or_default();
    let named = std::env::var_os("PWD").map(PathBuf::from).filter(|named| named.is_absolute());
    named.filter(|named| named.canonicalize().is_ok_and(|named| named == real)).unwrap_or(real)
}

/// The file in `FILE`, `@FILE` or `-flag=FILE`, such as a profile, a plugin or more arguments.
fn named_file(flag: &OsStr) -> Option<&Path> {
    let value = flag.to_str().and_then(|flag| flag.split_once('=')).map(|(_, value)| value.as_ref());
    Some(Path::new(words::strip_prefix(flag, "@").or(value).unwrap_or(flag))).filter(|path| path.is_file())
}
