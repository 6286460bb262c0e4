//! `warpcc sccache pack`: the archive in which sccache's build servers run warpcc.

use super::tree::Tree;
use super::{Route, own_folder, with_job};
use crate::plan::{CudaJob, Planner};
use crate::report::Reporter;
use compiler::Failed;
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use store::{Entry, Watch};

const USAGE: &str = "\
Usage:
  warpcc sccache pack ARCHIVE [FLAGS]   pack warpcc, the host compiler and ptxas for sccache's build servers

FLAGS choose the tools as they do in a build: -ccbin, --cuda-path. It prints the lines for sccache's configuration.
";

/// Only an archive has this file. It holds [`Packed::id`].
pub const MARK: &str = "/.warpcc-toolchain";

/// The loader and clang's driver look at these.
const SYSTEM_FILES: [&str; 4] = ["/etc/ld.so.cache", "/etc/os-release", "/etc/lsb-release", "/etc/debian_version"];

/// What the latest archive of this warpcc holds. The record lapses when one of its programs changes.
#[derive(Serialize, Deserialize)]
pub struct Packed {
    /// The digest of the programs.
    pub id: String,
    host_compiler: PathBuf,
    ptxas: PathBuf,
    libdevice: Option<PathBuf>,
}

fn record() -> Entry {
    Entry::new(own_folder().ok().as_deref(), "packed", [""])
}

fn located(program: &Path) -> PathBuf {
    let on_path = program.to_str().filter(|_| program.components().count() == 1).and_then(toolkit::places::on_path);
    on_path.or_else(|| std::path::absolute(program).ok()).unwrap_or_else(|| program.to_owned())
}

impl Packed {
    /// If it has the tools of this job.
    pub fn of(job: &CudaJob, planner: &Planner) -> Option<Packed> {
        let tools = (located(&job.request.host_compiler), &planner.assembler.path, &job.request.libdevice);
        record().load().filter(|it: &Packed| tools == (it.host_compiler.clone(), &it.ptxas, &it.libdevice))
    }
}

pub fn command(arguments: &[OsString]) -> Result<(), Failed> {
    let report = Reporter::new();
    match arguments {
        [word] | [_, word] if word == "--help" || word == "-h" => crate::print(USAGE),
        [_, _, ..] if !cfg!(target_os = "linux") => {
            Err(report.error("a toolchain for build servers is packed on Linux"))
        }
        [word, archive, flags @ ..] if word == "pack" => {
            let command = [flags, &["-c", "-x", "cu", system::file::NULL].map(OsString::from)].concat();
            let lines = with_job(&command, &report, |job, planner| pack(archive.as_ref(), job, planner))?;
            crate::print(&lines)
        }
        _ => Err(report.error(format!("expected `pack ARCHIVE`\n{USAGE}"))),
    }
}

fn output_of(command: &mut Command) -> io::Result<String> {
    let (program, output) = (command.get_program().display().to_string(), command.output());
    let output = output.map_err(|error| io::Error::other(format!("cannot run {program}: {error}")))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end().into()),
        false => {
            Err(io::Error::other(format!("{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim_end())))
        }
    }
}

fn pack(archive: &Path, job: &CudaJob, planner: &Planner) -> io::Result<String> {
    let request = &job.request;
    let toolkit = planner.toolkit.as_ref().ok_or_else(|| io::Error::other("there is no toolkit to pack"))?;
    let host = crate::exec::probe(&request.host_compiler, &request.host_flags).map_err(io::Error::other)?;
    host.identity().and(job.ptxas).map_err(|why| io::Error::other(format!("cannot pack the tools, since {why}")))?;
    let ask = |question: &str| output_of(Command::new(&request.host_compiler).args(&request.host_flags).arg(question));
    let (own, host_compiler) = (std::env::current_exe()?, located(&request.host_compiler));
    let mut programs = vec![own.clone(), host_compiler.clone(), planner.assembler.path.clone()];
    programs.extend(host.description.back_end_program().map(Path::to_owned));
    programs.extend(Some(located(ask("-print-prog-name=as")?.as_ref())).filter(|assembler| assembler.exists()));

    let mut tree = Tree::default();
    for program in &programs {
        // A static program has nothing to list.
        let listed = output_of(Command::new("ldd").arg(program)).unwrap_or_default();
        let libraries = listed.lines().filter_map(|line| Some(line[line.find('/')?..].rsplit_once(" (")?.0));
        libraries.map(Path::new).chain([&**program]).for_each(|file| tree.add(file));
    }
    programs.extend(request.libdevice.clone());
    // By these clang finds the C++ library, and warpcc the toolkit.
    let headers = toolkit.include_dirs.iter().map(PathBuf::as_path).chain(["/usr/include".as_ref()]);
    let landmarks =
        headers.map(|folder| folder.join("cuda_runtime_api.h")).chain([ask("-print-file-name=crtbegin.o")?.into()]);
    let others = SYSTEM_FILES.map(PathBuf::from).into_iter().chain(request.libdevice.clone());
    landmarks.chain(others).chain([toolkit.root.join("bin")]).for_each(|path| tree.add(&path));

    let id = store::digest(programs.iter().map(std::fs::read).collect::<io::Result<Vec<_>>>()?);
    let archive = std::path::absolute(archive)?;
    write_archive(&archive, &tree, &id)?;
    let packed =
        Packed { id, host_compiler, ptxas: planner.assembler.path.clone(), libdevice: request.libdevice.clone() };
    record().save(&packed, &programs.iter().map(|program| Watch::on(program)).collect::<Vec<_>>());
    Packed::of(job, planner)
        .ok_or_else(|| io::Error::other("cannot note in the cache folder what was packed; try again"))?;

    let quoted = |path: &Path| serde_json::to_string(path).map_err(io::Error::other);
    let [farm, local] = [Route::Farm, Route::Local].map(|route| quoted(&route.named_cicc()?));
    Ok(format!(
        "[[dist.toolchains]]\ntype = \"path_override\"\ncompiler_executable = {}\narchive = {}\narchive_compiler_executable = {}\n\n\
         [[dist.toolchains]]\ntype = \"no_dist\"\ncompiler_executable = {}\n",
        farm?,
        quoted(&archive)?,
        quoted(&own)?,
        local?
    ))
}

/// The same tools give the same bytes, by which the servers know an archive that they have.
fn write_archive(archive: &Path, tree: &Tree, id: &str) -> io::Result<()> {
    let scratch = tempfile::tempdir()?;
    let names = tree.paths().filter_map(|path| path.strip_prefix("/").ok()).map(Path::as_os_str);
    std::fs::write(scratch.path().join("list"), names.map(OsStr::as_encoded_bytes).collect::<Vec<_>>().join(&0))?;
    std::fs::write(scratch.path().join(&MARK[1..]), id)?;
    let staged = tempfile::NamedTempFile::new_in(archive.parent().unwrap_or(archive))?;
    let mut tar = Command::new("tar");
    tar.args(["--create", "--use-compress-program=gzip -1", "--no-recursion", "--hard-dereference", "--file"])
        .arg(staged.path());
    tar.args(["--owner=0", "--group=0", "--numeric-owner", "--mtime=@0", "--mode=u+w", "-C"])
        .arg(scratch.path())
        .arg(&MARK[1..]);
    output_of(tar.args(["-C", "/", "--null", "--files-from"]).arg(scratch.path().join("list")))?;
    system::file::permissions(0o644).map_or(Ok(()), |readable| staged.as_file().set_permissions(readable))?;
    Ok(staged.persist(archive).map(drop)?)
}
