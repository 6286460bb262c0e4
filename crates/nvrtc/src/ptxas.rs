//! PTX to a cubin.

use crate::log::Log;
use crate::options::Options;
use crate::status::Status;
use std::fs;
use std::io;
use std::process::{Command, Stdio};
use target::DebugInfo;
use toolkit::Assembler;

pub fn assemble(assembler: &Assembler, options: &Options, ptx: &str, log: &mut Log) -> Result<Vec<u8>, Status> {
    run(assembler, options, ptx, log).unwrap_or_else(|error| {
        log.error(format!("cannot run {}: {error}", assembler.path.display()));
        Err(Status::BuiltinOperationFailure)
    })
}

fn run(assembler: &Assembler, options: &Options, ptx: &str, log: &mut Log) -> io::Result<Result<Vec<u8>, Status>> {
    // ptxas writes its arguments into the cubin, so they do not name the folder.
    let folder = tempfile::Builder::new().prefix(".warpcc").tempdir()?;
    fs::write(folder.path().join("program.ptx"), ptx)?;
    let mut command = Command::new(&assembler.path);
    command.args(flags(assembler, options)).args(&options.ptxas).args(["program.ptx", "-o", "program.cubin"]);
    command.envs([Assembler::allocator_setting()]);
    let output = command.current_dir(folder.path()).env_remove("LD_PRELOAD").stdin(Stdio::null()).output()?;
    log.text.extend([&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)));
    if !output.status.success() {
        if output.stderr.is_empty() {
            log.error(format!("ptxas failed ({})", output.status));
        }
        return Ok(Err(Status::Compilation));
    }
    fs::read(folder.path().join("program.cubin")).map(Ok)
}

fn flags(assembler: &Assembler, options: &Options) -> impl Iterator<Item = String> {
    let target = &options.settings.target;
    let when = |is_on: bool, flag: &str| is_on.then(|| flag.to_owned());
    let newer = |flag: &str, value: &str| assembler.has_flag(flag).then(|| format!("{flag}={value}"));
    let flags = [
        Some(format!("-arch=sm_{}", target.arch)),
        when(target.relocatable && !target.extensible, "--compile-only"),
        when(target.extensible, "-ewp"),
        when(!target.float.contract, "--fmad=false"),
        when(target.debug == DebugInfo::Lines, "--generate-line-info"),
        when(target.opt_level == 0, "--opt-level=0"),
        when(options.settings.warnings.is_silent, "-w"),
        options.max_registers.map(|count| format!("-maxrregcount={count}")),
        options.fast_compile.as_ref().and_then(|level| newer("--Ofast-compile", level)),
        options.stack_protector.then(|| newer("--device-stack-protector", "true")).flatten(),
    ];
    let debugging = Assembler::DEBUGGING_FLAGS.split(' ').map(move |it| when(target.debug == DebugInfo::Full, it));
    flags.into_iter().chain(debugging).flatten()
}
