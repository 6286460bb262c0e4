//! Which program compiles host code.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use target::{System, Triple};
use toolkit::places::on_path;

/// The machine to build for, which may show only in the name of the compiler in a folder.
pub fn triple(target: Option<&str>, named: Option<&Path>) -> Triple {
    let triple = Triple::of(target, named);
    if named.is_some_and(Path::is_dir) { Triple::of(target, Some(&choose(named, &triple))) } else { triple }
}

/// What `-ccbin` names, or the first of the usual names in that folder or on `PATH`.
pub fn choose(named: Option<&Path>, triple: &Triple) -> PathBuf {
    let gxx = if triple.is_cross() { format!("{}-g++", triple.multiarch()) } else { "g++".to_owned() };
    let names: &[&str] = match triple.system {
        System::Windows if !triple.is_cross() => &["cl", &gxx, "clang-cl", "clang++"],
        _ => &[&gxx, "clang++"],
    };
    match named {
        Some(dir) if dir.is_dir() => {
            let programs = names.iter().map(|name| format!("{name}{EXE_SUFFIX}")).chain(["cl.exe".into()]);
            programs.map(|name| dir.join(name)).find(|path| path.exists()).unwrap_or(dir.join(&gxx))
        }
        Some(program) => program.to_owned(),
        None => names.iter().copied().find(|name| on_path(name).is_some()).unwrap_or(&gxx).into(),
    }
}

pub struct ClangCl {
    pub program: PathBuf,
    /// The folder of the cl that it stands in for, whose headers, libraries and version it is to take.
    pub toolset: Option<PathBuf>,
}

/// cl prints no assembly that can be assembled again, so the clang-cl of its Visual Studio compiles in its place.
/// `None` for any other program.
pub fn in_place_of_cl(program: &Path) -> Result<Option<ClangCl>, String> {
    if !program.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("cl")) {
        return Ok(None);
    }
    let is_bare = program.components().count() == 1;
    let cl = program.to_str().filter(|_| is_bare).and_then(on_path).unwrap_or_else(|| program.to_owned());
    // Tools/MSVC/VERSION/bin/Hostx64/x64/cl.exe has it in Tools/Llvm.
    let cl = std::path::absolute(&cl).unwrap_or(cl);
    let toolset = cl.ancestors().nth(4).filter(|folder| folder.join("include").is_dir());
    let llvm = cl.ancestors().nth(6).map(|tools| tools.join("Llvm"));
    let mut own = llvm.iter().flat_map(|llvm| ["x64/bin", "bin"].map(|folder| llvm.join(folder).join("clang-cl.exe")));
    match own.find(|path| path.is_file()).or_else(|| on_path("clang-cl")) {
        Some(program) => Ok(Some(ClangCl { program, toolset: toolset.map(Path::to_owned) })),
        None => Err(format!(
            "warpcc compiles host code for {} with clang-cl, and found none in its Visual Studio or on PATH; add \
             \"C++ Clang Compiler for Windows\" in the Visual Studio Installer, or name a clang-cl with -ccbin",
            program.display()
        )),
    }
}
