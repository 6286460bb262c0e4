//! Analysis takes every width from the target, also where no host that warpcc builds for has that width.

use crate::in_process;
use crate::support::{Outcome, Test, project, run, tests};
use base::{Diagnostic, Session};
use compiler::{Pass, Passes};
use std::process::Command;
use syntax::preprocess::{Disk, Files};
use target::{DataModel, HostAbi, Target};

pub fn tests() -> Vec<Test> {
    tests![llp64["clang++"]]
}

fn llp64() -> Outcome {
    let source = project().join("tests/llp64.cpp");
    run(Command::new("clang++").args(["--target=x86_64-w64-windows-gnu", "-std=c++2b", "-fsyntax-only"]).arg(&source))
        .succeeds()?;
    let arguments = ["-x", "cu", "-c", "-nocudainc", "-std=c++23"].map(Into::into).into_iter().chain([source.into()]);
    Ok(in_process::with_request(arguments.collect(), |request, host| {
        let (session, arena) = (Session::default(), bumpalo::Bump::new());
        let describe = |problems: Vec<Diagnostic>| {
            problems.iter().map(|it| in_process::describe(&session, it)).collect::<String>()
        };
        let passes = Passes::new(host, &request.source, &request.preprocessor, request.toolkit_version, request.now);
        let unit = passes.preprocess(&Files::new(&session, &Disk, host.dialect()), Pass::Host, false);
        let tokens = unit.map_err(describe)?.tokens;
        let data = DataModel { long_bits: 32, wchar_bits: 16, wchar_is_signed: false, ..DataModel::X86_64_LINUX };
        let target = Target { dialect: host.dialect(), host: HostAbi { data, ..host.abi() }, ..Target::default() };
        let outline = sema::settled_outline(&session, &tokens, target).map_err(describe)?;
        let mut tu = sema::Tu::new(&arena, &session, &tokens, &outline, target);
        sema::check_all(&mut tu);
        sema::finish(&mut tu).map_err(describe)
    })?)
}
