//! The input that sccache ships to a build server: all files that a compile reads, which the server puts in their places.

use super::pack::{MARK, Packed};
use super::tree::Tree;
use crate::cli::Options;
use crate::plan::{CudaJob, Planner};
use base::{Origin, Session};
use serde::{Deserialize, Serialize};
use std::io;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
struct Head {
    toolchain: String,
    toolkit: PathBuf,
    /// For sccache's key, which has to change with `__TIME__` too.
    tokens: String,
    tree: Tree,
}

/// Whether a server that has only the archive and a bundle would make the same object, and no other file.
pub fn can_travel(job: &CudaJob, options: &Options) -> bool {
    let gpus = options.gpus.arch.iter().chain(options.gpus.offload.iter().map(|(_, name)| name));
    let is_local =
        |flag: &std::ffi::OsString| flag.to_str().is_none_or(|it| it.ends_with("=native") || it.starts_with("-Wa,"));
    let flags = &job.request.host_flags;
    let has_one_output = job.rule.is_none() && options.time_trace.is_none() && options.time_table.is_none();
    has_one_output
        && job.ptxas.is_ok()
        && compiler::uses_no_other_file(flags)
        && !flags.iter().any(is_local)
        && gpus.into_iter().all(|name| name != "native")
}

pub fn write(file: &Path, job: &CudaJob, planner: &Planner) -> io::Result<()> {
    let request = &job.request;
    let packed =
        Packed::of(job, planner).ok_or_else(|| io::Error::other("the tools have changed since they were packed"))?;
    let host = crate::exec::probe(&request.host_compiler, &request.host_flags).map_err(io::Error::other)?;
    let session = Session::default();
    let (tokens, folders) = compiler::survey(request, &session, &host);
    let read = session.sources.files().filter(|file| file.origin != Origin::BuiltIn).map(|file| &file.path);
    let mut tree = Tree::default();
    let named = planner.options.argument_files.iter().chain(&host.description.headers).chain(&folders);
    read.chain(named).chain([&job.working_folder]).for_each(|path| tree.add(path));
    let contents = tree.read()?;
    let toolkit = planner.toolkit.as_ref().map(|toolkit| toolkit.root.clone()).unwrap_or_default();
    let head =
        postcard::to_allocvec(&Head { toolchain: packed.id, toolkit, tokens, tree }).map_err(io::Error::other)?;
    std::fs::write(file, [head, contents].concat())
}

/// On a build server, unpacks the bundle and gives the toolkit's folder. Elsewhere the files are in place already.
pub fn unpack_on_server(file: &Path) -> io::Result<Option<PathBuf>> {
    let Ok(toolchain) = std::fs::read_to_string(MARK) else { return Ok(None) };
    let bytes = std::fs::read(file)?;
    let (head, contents) = postcard::take_from_bytes::<Head>(&bytes).map_err(io::Error::other)?;
    if head.toolchain != toolchain {
        return Err(io::Error::other("its archive is not the one that was packed last; restart sccache"));
    }
    head.tree.write(contents)?;
    std::fs::create_dir_all(std::env::temp_dir())?;
    Ok(Some(head.toolkit))
}
