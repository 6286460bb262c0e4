//! Gets a tool's arguments past Windows' limits: on the length of a command, and on the names that NVIDIA's tools can open.

use super::{Executor, Temporary};
use crate::cli::words::{self, Shell};
use crate::plan::Call;
use compiler::Failed;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Each leaves room for quotes. A script is run by `cmd.exe`.
const LONGEST_COMMAND: usize = 30_000;
const LONGEST_FOR_SCRIPT: usize = 7_000;

const ARGUMENT_FILE: &str = "arguments.rsp";
const LISTING_FLAG: &str = "--register-link-binaries=";

/// A file that a tool knows by a short name in its working folder.
struct Alias {
    name: String,
    file: PathBuf,
    is_output: bool,
}

impl Executor<'_> {
    /// `command` is what `call` would be without those limits.
    pub(super) fn capture_within_limits(&self, call: &Call, command: &mut Command) -> Result<Output, Failed> {
        if !cfg!(windows) {
            return self.capture(command);
        }
        let is_script = |suffix: &OsStr| suffix.eq_ignore_ascii_case("bat") || suffix.eq_ignore_ascii_case("cmd");
        let longest =
            if call.program.extension().is_some_and(is_script) { LONGEST_FOR_SCRIPT } else { LONGEST_COMMAND };
        let is_long = command.get_args().map(|word| word.len() + 3).sum::<usize>() > longest;
        let new_folder = || self.written(self.temporary_dir, Temporary::folder_in(self.temporary_dir));
        if call.is_nvidias {
            let is_ascii = command.get_args().chain([self.temporary_dir.as_os_str()]).all(OsStr::is_ascii);
            let is_plain = is_ascii && !is_long;
            return if is_plain {
                self.capture(command).map(with_messages)
            } else {
                self.capture_with_aliases(call, new_folder()?.path())
            };
        }
        if !is_long {
            return self.capture(command);
        }
        let folder = new_folder()?;
        // Only clang-cl reads the file as Windows reads a command.
        let is_cl = hostcc::Style::of(&call.program) == hostcc::Style::Cl;
        let quote = |word| if is_cl { Shell::Windows } else { Shell::Posix }.quote(word) + "\n";
        let file = folder.path().join(ARGUMENT_FILE);
        self.write(&file, command.get_args().map(quote).collect::<String>().as_bytes())?;
        self.capture(Command::new(&call.program).arg(words::join("@", file)))
    }

    /// ptxas and nvlink read their arguments in the system's code page, which may lack a path's characters.
    fn capture_with_aliases(&self, call: &Call, folder: &Path) -> Result<Output, Failed> {
        let (arguments, aliases) = with_aliases(&call.args);
        for Alias { name, file, .. } in aliases.iter().filter(|alias| !alias.is_output) {
            let linked = std::path::absolute(file).and_then(|file| system::file::link(&file, &folder.join(name)));
            self.written(&folder.join(name), linked)?;
        }
        let lines: String = arguments.iter().map(|word| Shell::Windows.quote(word) + "\n").collect();
        self.write(&folder.join(ARGUMENT_FILE), lines.as_bytes())?;
        let mut command = Command::new(std::path::absolute(&call.program).unwrap_or_else(|_| call.program.clone()));
        command.args(["--options-file", ARGUMENT_FILE]).current_dir(folder).env("TEMP", ".");
        let mut ran = with_messages(self.capture(&mut command)?);
        let mut messages = String::from_utf8_lossy(&ran.stderr).into_owned();
        for Alias { name, file, is_output } in &aliases {
            messages = messages.replace(name, &file.to_string_lossy());
            if *is_output && folder.join(name).exists() {
                self.written(file, std::fs::copy(folder.join(name), file))?;
            }
        }
        ran.stderr = messages.into_bytes();
        Ok(ran)
    }
}

/// On Windows NVIDIA's tools write those to standard output.
fn with_messages(mut ran: Output) -> Output {
    ran.stderr.append(&mut ran.stdout);
    ran
}

fn with_aliases(given: &[OsString]) -> (Vec<OsString>, Vec<Alias>) {
    let (mut arguments, mut aliases) = (Vec::new(), Vec::new());
    for (at, word) in given.iter().enumerate() {
        let mut alias = |file: &OsStr, is_output| {
            let suffix = Path::new(file).extension().filter(|suffix| suffix.is_ascii()).unwrap_or_default();
            let name = format!("alias{at}.{}", suffix.display());
            aliases.push(Alias { name: name.clone(), file: file.into(), is_output });
            OsString::from(name)
        };
        arguments.extend(match () {
            () if at > 0 && given[at - 1] == "-o" => Some(alias(word, true)),
            () if let Some(file) = words::strip_prefix(word, LISTING_FLAG) => {
                Some(words::join(LISTING_FLAG, alias(file, true)))
            }
            // Every library that warpcc has found is named by its path.
            () if let Some(dir) = words::strip_prefix(word, "-L") => {
                std::path::absolute(dir).ok().map(|dir| words::join("-L", dir)).filter(|word| word.is_ascii())
            }
            () if Path::new(word).is_file() => Some(alias(word, false)),
            () => Some(word.clone()),
        });
    }
    (arguments, aliases)
}
