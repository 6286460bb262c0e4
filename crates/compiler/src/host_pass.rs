//! The host pass: rewrite, host compiler, registration.

use super::{Compilation, FATBIN_LABEL, Failed, captures, exposure, host_cache, module_id, precompiled};
use base::{Diagnostic, Warning};
use host::{Description, Form, HostObject, Messages, Options, Rewritten};
use hostcc::Flags;
use std::fs::File;
use std::path::Path;
use std::process::Command;
use target::{HostCompilerFamily, Target};

/// With these the host compiler emits functions that nothing names.
const EMITTING_FLAGS: [&str; 4] =
    ["-fkeep-inline-functions", "-fkeep-static-functions", "-femit-all-decls", "-fcoverage-mapping"];

const UNCONFIRMED: &str = "the host compiler could not confirm the layouts of the classes that cross to the device";

pub(super) fn run(compilation: &Compilation) -> Result<HostObject, Failed> {
    let session = compilation.session;
    let unit = compilation.preprocess(0)?;
    let target =
        Target { dialect: compilation.compiler.dialect(), host: compilation.compiler.abi(), ..Target::default() };
    let outline = compilation.outline(&unit.tokens, target)?;
    let (mut options, mut first_refusal) = (options(compilation, module_id::of(compilation, &unit, &outline)), None);
    let named_on_device = |lambdas: &[_]| captures::named_on_device(compilation, &unit.tokens, lambdas);
    loop {
        let (arena, current) = (bumpalo::Bump::new(), options.clone());
        let tu = sema::Tu::new(&arena, session, &unit.tokens, &outline, target);
        let rewritten = compilation.timed("rewrite", || host::rewrite(tu, &unit, &outline, &current, &named_on_device));
        let mut rewritten = rewritten.map_err(|problems| compilation.fail(&problems))?;
        compilation.report(&rewritten.take_warnings(&compilation.steering(&unit.tokens)));
        if !compilation.request.host_code && !rewritten.has_live_templates() {
            return Ok(HostObject::default());
        }
        let (assembly, messages) = compile(compilation, &mut rewritten)?;
        let Some(assembly) = assembly else {
            if let Some(amendments) = rewritten.amended(&messages.error_places) {
                options.amendments = amendments;
                first_refusal.get_or_insert(messages);
                continue;
            }
            let messages = first_refusal.filter(|_| messages.lack_a_result()).unwrap_or(messages);
            compilation.relay(&messages.text);
            compilation.warn(&unit.tokens, &messages.diagnostics);
            return Err(Failed);
        };
        let device = (!compilation.request.archs.is_empty()).then(|| compilation.device_unit(0)).transpose()?;
        let device = device.map(|(_, outline)| outline);
        let object = compilation.timed("register", || rewritten.register(&assembly, device, FATBIN_LABEL));
        let object = object.map_err(|problem| compilation.fail(&[problem]))?;
        let exposed = exposure::unreported(&rewritten, &object.crossing, compilation.compiler.abi());
        if exposed.functions.is_subset(&options.exposed_functions)
            && exposed.unnamed_types <= options.exposes_unnamed_types
        {
            compilation.relay(&messages.text);
            compilation.warn(&unit.tokens, &messages.diagnostics);
            return Ok(object);
        }
        options.exposed_functions.extend(exposed.functions);
        options.exposes_unnamed_types |= exposed.unnamed_types;
    }
}

fn options(compilation: &Compilation, module: String) -> Options {
    let (request, compiler) = (compilation.request, compilation.compiler);
    Options {
        dialect: compiler.dialect(),
        family: compiler.family(),
        compiler_version: compiler.major_version(),
        merges_constants: compiler.merges_constants(),
        toolkit_version: request.toolkit_version,
        registers: !request.archs.is_empty(),
        relocatable: request.relocatable,
        extensible: request.extensible,
        per_thread_stream: request.per_thread_stream,
        static_template_stubs: request.static_template_stubs,
        hidden_visibility: request.hidden_visibility,
        debugs_device: request.debug != target::DebugInfo::None,
        module,
        exposed_functions: Default::default(),
        exposes_unnamed_types: false,
        default_device: request.default_device,
        amendments: Default::default(),
    }
}

/// A template that is never instantiated may need declarations that nothing uses, and a pointer may lead to a
/// class that cannot be instantiated. So only the errors of the whole text, without descriptions of classes, count.
fn compile(compilation: &Compilation, rewritten: &mut Rewritten) -> Result<(Option<Vec<u8>>, Messages), Failed> {
    let flags = Flags::new(&compilation.request.host_flags, &compilation.compiler.abi());
    let emits_unused = |flag| EMITTING_FLAGS.iter().any(|emitting| flag == emitting);
    let prune = compilation.request.prune && !compilation.request.host_flags.iter().any(emits_unused);
    let describes = compilation.request.host_code && rewritten.requests_layouts;
    let plain = Form { prune: false, description: Description::None, isolated: &[], is_steady: false };
    let is_steady = host_cache::sight(&compilation.request.host_flags) == host_cache::Sight::Tokens
        && compilation.compiler.abi().objects == target::ObjectFormat::Elf;
    let description = if describes { Description::Eager } else { Description::None };
    let mut form = Form { prune, description, is_steady, ..plain };
    let mut run = |form: Form| run_host_compiler(compilation, rewritten, &flags, form);
    let (mut assembly, mut messages) = run(form)?;
    if assembly.is_none() && form != plain {
        form = plain;
        (assembly, messages) = run(form)?;
        if assembly.is_some() && describes {
            match run(Form { description: Description::Cautious, ..plain })? {
                (None, _) => {
                    messages.diagnostics.push(Diagnostic::warning(Warning::UnconfirmedLayouts, None, UNCONFIRMED))
                }
                (described, _) => assembly = described,
            }
        }
    }
    if assembly.is_some() && !messages.unclear.is_empty() {
        let (_, exact) = run(Form { description: Description::None, isolated: &messages.unclear, ..form })?;
        messages.diagnostics.retain(|known| !exact.diagnostics.contains(known));
        messages.diagnostics.extend(exact.diagnostics);
    }
    Ok((assembly.filter(|_| !messages.has_own_error()), messages))
}

fn run_host_compiler(
    compilation: &Compilation,
    rewritten: &mut Rewritten,
    flags: &Flags,
    form: Form,
) -> Result<(Option<Vec<u8>>, Messages), Failed> {
    let (request, only_checks) = (compilation.request, !form.isolated.is_empty());
    let extension = match () {
        _ if only_checks => "tokens.ii",
        _ if form.prune => "host.ii",
        _ => "whole.ii",
    };
    let input = request.scratch.with_added_extension(extension);
    let text = compilation.timed("prune and print", || rewritten.text(form));
    std::fs::write(&input, &text.bytes).map_err(|error| {
        compilation.fail(&[Diagnostic::error(None, format!("cannot write '{}': {error}", input.display()))])
    })?;
    let mut command = Command::new(&request.host_compiler);
    let is_microsofts = compilation.compiler.abi().is_microsofts();
    // The text has been converted already.
    command.args(&flags.arguments).args(compilation.compiler.charsets().input.map(|_| "-finput-charset=UTF-8"));
    if !request.host_code {
        command.args(["-O0", "-g0"]);
    }
    command.arg(if request.colour { "-fdiagnostics-color=always" } else { "-fdiagnostics-color=never" });
    let is_clang = compilation.compiler.family() == HostCompilerFamily::Clang;
    // Files such as those of `--coverage` get their names from the output under clang, and from a flag under g++.
    let assembly_file = request.beside_output.as_deref().filter(|_| is_clang && !only_checks);
    if let Some(file) = request.beside_output.as_ref().filter(|_| !is_clang) {
        command.arg("-dumpbase").arg(file.with_extension(""));
    }
    if is_clang {
        // Its skeleton would name a file after the passing input, not the one that the assembler makes.
        command.args(request.host_flags.iter().any(|flag| flag == "-gsplit-dwarf").then_some("-gno-split-dwarf"));
        // Only then does its debug information name the source, and not the passing input.
        command.args(["-Xclang", "-main-file-name", "-Xclang"]).arg(&input);
    }
    command.args(only_checks.then_some("-fsyntax-only"));
    let option_count = command.get_args().len();
    command.args(["-S", "-o"]).arg(assembly_file.unwrap_or("-".as_ref()));
    // Microsoft's name for an unnamed namespace has a hash of the input's path, which is a passing one.
    command.args(if is_microsofts { ["-x", "c++-cpp-output", "-"].map(Path::new).to_vec() } else { vec![&*input] });
    let unreadable = |file: &Path, error| {
        compilation.fail(&[Diagnostic::error(None, format!("cannot read '{}': {error}", file.display()))])
    };
    let whole = || {
        let mut command = hostcc::command(&request.host_compiler, command.get_args());
        if is_microsofts {
            command.stdin(File::open(&input).map_err(|error| unreadable(&input, error))?);
        }
        // The filter reads English.
        let mut output = compilation.driver.run(command.env("LANGUAGE", "en"))?;
        if let Some(file) = assembly_file.filter(|_| output.status.success()) {
            output.stdout =
                std::fs::read(file).map(system::from_text_stream).map_err(|error| unreadable(file, error))?;
        }
        Ok(output)
    };
    let mut output = host_cache::reuse_or_run(compilation, &command, &text.bytes, |step| {
        let options = command.get_args().take(option_count).collect();
        let compile = precompiled::Compile { compilation, text: &text.bytes, options, whole: &whole };
        if form.is_steady && !is_clang && !only_checks {
            compile.run(step, || rewritten.sets_priorities())
        } else {
            whole()
        }
    })?;
    text.complete(&mut output.stdout);
    if is_clang {
        respell_root_file(&mut output.stdout);
    }
    let mut messages = rewritten.filter(&output.stderr, flags);
    if !output.status.success() && messages.text.is_empty() {
        let why = format!("the host compiler '{}' failed with {}", request.host_compiler.display(), output.status);
        messages.diagnostics.push(Diagnostic::error(None, why));
    }
    Ok(((output.status.success() && !messages.has_error).then_some(output.stdout), messages))
}

/// clang numbers the source both 0 and N, and its assembler drops N if the two have one spelling.
fn respell_root_file(assembly: &mut Vec<u8>) {
    let after = |start: usize, text: &[u8]| Some(start + memchr::memmem::find(&assembly[start..], text)? + text.len());
    let line = after(0, b"\n\t.file\t0 \"");
    let name = line.and_then(|line| after(line, b"\" \"").filter(|&name| Some(name) < after(line, b"\n")));
    if let Some(name) = name.filter(|&name| !matches!(assembly[name..], [b'/' | b'\\', ..] | [_, b':', ..])) {
        assembly.splice(name..name, *b"./");
    }
}
