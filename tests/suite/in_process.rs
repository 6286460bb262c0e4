//! Calls the compiler as a library, with the request that the command would make.

use crate::support::{DEFAULT_TOOLKIT, Folder, toolkit};
use base::{Diagnostic, Session, Severity};
use compiler::{Driver, Failed, Request, Surroundings, Task};
use hostcc::HostCompiler;
use std::ffi::OsString;
use std::process::{Command, Output};
use std::sync::Mutex;
use syntax::preprocess::Disk;
use target::Arch;

/// Does `work` with the request for these arguments, on a stack that is as deep as analysis needs.
pub fn with_request<T: Send>(
    arguments: Vec<OsString>,
    work: impl FnOnce(&Request, &HostCompiler) -> Result<T, String> + Send,
) -> Result<T, String> {
    let default = [OsString::from("--cuda-path"), toolkit(DEFAULT_TOOLKIT).into()];
    let scratch = Folder::new();
    let requests = warpcc::requests(&[&default[..], &arguments].concat(), scratch.root());
    let mut request = requests.ok().and_then(|all| all.into_iter().next()).ok_or("the flags are refused")?;
    request.debugging.verify = true;
    let run = |command: &mut Command| command.output().map_err(|error| error.to_string());
    let cache = crate::support::toolkits_home().join("cache");
    let host = HostCompiler::probe(&request.host_compiler, &request.host_flags, Some(&cache), &run)?;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(1 << 30).spawn_scoped(scope, || work(&request, &host));
        thread.unwrap().join().map_err(|_| "the compiler panicked")?
    })
}

/// The PTX of the one architecture, or the errors.
pub fn ptx(arguments: Vec<OsString>) -> Result<String, String> {
    with_request(arguments, |request, host| {
        let session = Session::default();
        let driver = Collector { session: &session, errors: Mutex::default(), ptx: Mutex::default() };
        let outcome = compiler::compile(
            request,
            Surroundings { session: &session, files: &Disk, host, driver: &driver, cache: None },
        );
        let errors = driver.errors.into_inner().unwrap();
        if outcome.is_ok() && errors.is_empty() { Ok(driver.ptx.into_inner().unwrap()) } else { Err(errors) }
    })
}

pub fn describe(session: &Session, diagnostic: &Diagnostic) -> String {
    let place = diagnostic.loc.map(|loc| session.sources.presumed(loc));
    let place = place.map(|(path, position)| format!("{}:{}: ", path.display(), position.line));
    format!("{}{}\n", place.unwrap_or_default(), diagnostic.message)
}

struct Collector<'a> {
    session: &'a Session,
    errors: Mutex<String>,
    ptx: Mutex<String>,
}

impl Driver for Collector<'_> {
    fn report(&self, diagnostic: &Diagnostic) {
        if diagnostic.severity == Severity::Error {
            self.errors.lock().unwrap().push_str(&describe(self.session, diagnostic));
        }
    }

    fn relay(&self, text: &[u8]) {
        eprint!("{}", String::from_utf8_lossy(text));
    }

    fn run(&self, command: &mut Command) -> Result<Output, Failed> {
        Ok(command.output().unwrap())
    }

    fn parallel(&self, tasks: Vec<Task<'_>>) -> Result<(), Failed> {
        tasks.into_iter().try_for_each(|task| task())
    }

    fn deliver_ptx(&self, _: Arch, parts: Vec<String>) -> Result<(), Failed> {
        *self.ptx.lock().unwrap() = parts.concat();
        Ok(())
    }
}
