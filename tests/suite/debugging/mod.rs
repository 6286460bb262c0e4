//! Holds the DWARF in a cubin against the source and against g++'s, and `-lineinfo` against builds without it.

#![allow(non_upper_case_globals, reason = "DWARF's constants are spelled so")]

mod dwarf;

use crate::cases;
use crate::support::{Folder, Outcome, Test, ensure, project, run, tests};
use dwarf::{Dwarf, Entry};
use gimli::constants::*;
use libtest_mimic::Failed;
use std::collections::BTreeSet;
use std::fs;

pub fn tests() -> Vec<Test> {
    tests![
        scopes_and_variables_match_the_source,
        linked_files_keep_their_variables,
        types_match_those_of_gxx,
        a_debug_build_runs,
        inlined_calls_share_their_storage,
        breakpoints_in_a_kernel_stay_out_of_host_code,
        line_info_changes_no_code,
        line_info_has_chains_of_calls,
        reports_show_chains_of_calls,
        paths_are_absolute_unless_mapped,
    ]
}

fn with_program() -> Result<Folder, Failed> {
    let folder = Folder::new();
    for name in ["program.cu", "types.h"] {
        folder.write(name, fs::read(project().join("tests/debugging").join(name))?);
    }
    Ok(folder)
}

fn built(folder: &Folder, arguments: &str) -> Result<Dwarf, Failed> {
    folder.warpcc(&format!("-G -arch=sm_90 -cubin -o out.cubin {arguments}")).succeeds()?;
    Ok(Dwarf::read(&folder.path("out.cubin"))?)
}

fn is_variable(entry: &&Entry) -> bool {
    [DW_TAG_variable, DW_TAG_formal_parameter].contains(&entry.tag) && entry.has(DW_AT_name)
}

/// The names that are in scope at an address, as the comments of `program.cu` list them.
fn seen_at(dwarf: &Dwarf, address: u64) -> String {
    let scopes = dwarf.entries.values().rev().filter(|entry| entry.covers(address));
    let words = scopes.flat_map(|scope| {
        let function = dwarf.follow(scope, DW_AT_abstract_origin).unwrap_or(scope);
        let end = if scope.tag == DW_TAG_lexical_block { "|".into() } else { function.name() + "()" };
        dwarf.children(scope).filter(is_variable).map(Entry::name).chain([end])
    });
    words.collect::<Vec<_>>().join(" ")
}

fn type_and_home(dwarf: &Dwarf, variable: &Entry) -> String {
    let ty = dwarf.type_of(variable, &mut |named| dwarf.qualified_name(named));
    if let Some(value) = variable.number(DW_AT_const_value) {
        return format!("{ty} = {value}");
    }
    let home = match (variable.number(DW_AT_address_class), variable.bytes(DW_AT_location).map(|it| DwOp(it[0]))) {
        (Some(4), Some(DW_OP_addr)) => "constant",
        (Some(5), Some(DW_OP_addr)) => "global",
        (Some(6), Some(DW_OP_fbreg)) => "local",
        (Some(7), Some(DW_OP_addr)) => "param",
        (Some(8), Some(DW_OP_addr)) => "shared",
        _ => "nowhere",
    };
    format!("{ty} in {home}")
}

fn matches_comments(dwarf: &Dwarf, folder: &Folder, file: &str) -> Outcome {
    let mut checked = 0;
    for (line, text) in (1..).zip(fs::read_to_string(folder.path(file))?.lines()) {
        let found: BTreeSet<_> = if text.contains("// sees ") {
            let rows = dwarf.lines.iter().filter(|(name, number, _)| name.ends_with(file) && *number == line);
            rows.map(|&(.., address)| format!("sees {}", seen_at(dwarf, address))).collect()
        } else if let Some((name, _)) = text.split_once("// is ").and_then(|(_, rest)| rest.split_once(": ")) {
            let is_it = |it: &&Entry| it.name() == name && it.number(DW_AT_decl_line) == Some(line.into());
            let variables = dwarf.entries.values().filter(is_variable).filter(is_it);
            variables.map(|variable| format!("is {name}: {}", type_and_home(dwarf, variable))).collect()
        } else {
            continue;
        };
        let expected = text.rsplit("// ").next().unwrap();
        ensure(found.iter().eq([expected]), format!("{file}:{line} expects `{expected}`, but has {found:?}"))?;
        checked += 1;
    }
    ensure(checked > 0, "no comment says what to expect")
}

fn scopes_and_variables_match_the_source() -> Outcome {
    let folder = with_program()?;
    let dwarf = built(&folder, "program.cu")?;
    matches_comments(&dwarf, &folder, "program.cu")?;
    let width = dwarf.entries.values().find(|entry| entry.tag == DW_TAG_template_value_parameter);
    ensure(width.is_some_and(|it| it.name() == "Width" && it.number(DW_AT_const_value) == Some(4)), "Width is not 4")?;
    let function = dwarf.entries.values().find(|entry| entry.name() == "measure" && entry.has(DW_AT_low_pc)).unwrap();
    ensure(function.number(DW_AT_decl_line) == Some(33), "a function is not placed at its definition")?;
    let accessor = dwarf.entries.values().find(|entry| entry.name() == "norm" && entry.has(DW_AT_low_pc)).unwrap();
    let rows: Vec<_> = dwarf.lines.iter().filter(|row| accessor.covers(row.2)).map(|row| row.1).collect();
    ensure(rows == [1, 18], format!("the prologue of a function on one line has no end: {rows:?}"))?;
    // g++ puts the virtual base of this complete object at 32.
    let diamond = dwarf.entries.values().find(|entry| entry.tag == DW_TAG_variable && entry.name() == "diamond");
    let bases =
        dwarf.children(dwarf.follow(diamond.unwrap(), DW_AT_type).unwrap()).filter(|it| it.tag == DW_TAG_inheritance);
    let bases: Vec<_> = bases.filter_map(|base| base.offset(DW_AT_data_member_location, DW_OP_plus_uconst)).collect();
    ensure(bases == [0, 16, 32], format!("the bases are at {bases:?}"))?;
    let offsets: Vec<_> = dwarf.children(function).filter_map(|it| it.offset(DW_AT_location, DW_OP_fbreg)).collect();
    ensure(BTreeSet::from_iter(&offsets).len() == 5, format!("the locals are at {offsets:?}"))
}

fn linked_files_keep_their_variables() -> Outcome {
    let folder = with_program()?;
    let other = "#include \"types.h\"\n\
                 __shared__ shapes::Point last;  // is last: shapes::Point in shared\n\
                 static __constant__ float factor = 2;  // is factor: float in constant\n\
                 __global__ void other(shapes::Point point) {\n\
                   last.x = point.norm() * factor;  // sees point other()\n\
                 }\n";
    folder.write("other.cu", other);
    folder.warpcc("-G -arch=sm_90 -dc program.cu other.cu").succeeds()?;
    let dwarf = built(&folder, "-dlink program.o other.o")?;
    ["program.cu", "other.cu"].into_iter().try_for_each(|file| matches_comments(&dwarf, &folder, file))
}

/// What a debugger knows of `Everything` and of each type that it leads to, whichever compiler's forms say it.
fn facts_of_types(dwarf: &Dwarf) -> BTreeSet<String> {
    let root = dwarf.entries.values().find(|entry| entry.name() == "Everything" && entry.has(DW_AT_byte_size));
    let (mut pending, mut facts) = (Vec::from_iter(root), BTreeSet::new());
    while let Some(ty) = pending.pop() {
        let mut reached = Vec::new();
        let mut spell = |named| {
            reached.push(named);
            match [DW_AT_encoding, DW_AT_byte_size].map(|name| Entry::number(named, name)) {
                [Some(encoding), Some(size)] if named.tag == DW_TAG_base_type => format!("number {encoding}/{size}"),
                _ => dwarf.qualified_name(named),
            }
        };
        let mut parts = Vec::from_iter((ty.tag == DW_TAG_typedef).then(|| dwarf.type_of(ty, &mut spell)));
        for part in dwarf.children(ty) {
            let (name, number) = (part.name(), |name| part.number(name).unwrap_or(0));
            let offset = part.offset(DW_AT_data_member_location, DW_OP_plus_uconst);
            let (unit, width) = (number(DW_AT_byte_size) * 8, number(DW_AT_bit_size));
            let first_bit = offset.unwrap_or(0) * 8 + unit - number(DW_AT_bit_offset) - width;
            let default_access = if part.tag == DW_TAG_member { DW_ACCESS_public } else { DW_ACCESS_private };
            let access = part.number(DW_AT_accessibility).unwrap_or(default_access.0.into());
            parts.push(match part.tag {
                DW_TAG_enumerator => format!("{name} = {}", number(DW_AT_const_value)),
                DW_TAG_member if part.has(DW_AT_artificial) => format!("{name} at {first_bit}"),
                DW_TAG_member | DW_TAG_inheritance => {
                    format!("{name}: {} at {first_bit}+{width}, access {access}", dwarf.type_of(part, &mut spell))
                }
                _ => continue,
            });
        }
        let (name, size, is_union) =
            (dwarf.qualified_name(ty), ty.number(DW_AT_byte_size), ty.tag == DW_TAG_union_type);
        let kind = (is_union, ty.has(DW_AT_enum_class), ty.number(DW_AT_decl_line).filter(|_| !parts.is_empty()));
        if ty.tag != DW_TAG_base_type && facts.insert(format!("{name} of {size:?} bytes, {kind:?}: {parts:?}")) {
            pending.extend(reached);
        }
    }
    facts
}

fn types_match_those_of_gxx() -> Outcome {
    let folder = with_program()?;
    folder.write("host.cpp", "#include \"types.h\"\nEverything all;\n");
    run(folder.command("g++").args(["-c", "-gdwarf-2", "-femit-class-debug-always", "host.cpp"])).succeeds()?;
    let theirs = facts_of_types(&Dwarf::read(&folder.path("host.o"))?);
    let ours = facts_of_types(&built(&folder, "program.cu")?);
    let (missing, extra) = (Vec::from_iter(theirs.difference(&ours)), Vec::from_iter(ours.difference(&theirs)));
    ensure(theirs.len() > 20 && theirs == ours, format!("g++ {missing:#?}\nwarpcc {extra:#?}"))
}

fn a_debug_build_runs() -> Outcome {
    let folder = with_program()?;
    folder.warpcc("-G -arch=sm_90 -cudart shared program.cu").succeeds()?;
    folder.launch("a.out", &[]).succeeds().map(drop)
}

/// Each thread of the GPU gets the whole frame, and ptxas is slow on thousands of variables.
fn inlined_calls_share_their_storage() -> Outcome {
    let folder = Folder::new();
    let source = "template <int N> __device__ __forceinline__ int f(int a) { int b = f<N - 1>(a); return f<N - 1>(b) + a; }\n\
                  template <> __device__ __forceinline__ int f<0>(int a) { asm(\"\" : \"+r\"(a)); return a + 1; }\n\
                  __global__ void k(int* out) { *out = f<4>(1); }\n\
                  __managed__ int out;\n\
                  int main() { k<<<1, 1>>>(&out); cudaDeviceSynchronize(); printf(\"%d\", out); }";
    fn expected(depth: u32, a: u32) -> u32 {
        if depth == 0 { a + 1 } else { expected(depth - 1, expected(depth - 1, a)) + a }
    }
    folder.write("k.cu", source);
    let slots = folder.warpcc("-G -include cstdio -ptx -o - k.cu").succeeds()?.stdout.matches("\t.local ").count();
    ensure(slots == 10, format!("the kernel has {slots} slots"))?;
    folder.warpcc("-G -include cstdio -cudart shared k.cu").succeeds()?;
    folder.launch("a.out", &[]).prints(&expected(4, 1).to_string())
}

/// Until the device code is loaded, cuda-gdb puts a breakpoint on the next line that has host code. It turns that one off
/// if it is in a kernel's stub, which it knows by a symbol such as nvcc gives.
fn breakpoints_in_a_kernel_stay_out_of_host_code() -> Outcome {
    let folder = Folder::new();
    folder.write(
        "k.cu",
        "__device__ int f() {\n  return 1;\n}\n__global__ void k(int* p) {\n  *p = f();\n}\nint main() {}\n",
    );
    folder.warpcc("-g -Xcompiler -gdwarf-2 -G -c k.cu").succeeds()?;
    let lines = Dwarf::read(&folder.path("k.o"))?.lines;
    let has_code = |wanted: &u64| lines.iter().any(|(file, line, _)| file.ends_with("k.cu") && line == wanted);
    ensure(has_code(&6), "the kernel's closing brace has no host code")?;
    run(folder.command("nm").args(["-C", "k.o"])).succeeds()?.says(" __device_stub__Z1kPi(").map(drop)
}

fn line_info_changes_no_code() -> Outcome {
    let (folder, top) = (Folder::new(), project().join("tests/cases"));
    let sources = ["core", "optimiser"].into_iter().flat_map(|topic| cases::sources(&top.join(topic)));
    for case in sources.filter(|case| matches!(case.field("expect"), Some("run" | "compiles"))).step_by(2) {
        let ptx = |flags: &[&str]| -> Result<String, Failed> {
            run(case.compiler(&folder.path("case.ptx")).arg("-ptx").args(flags)).succeeds()?;
            Ok(fs::read_to_string(folder.path("case.ptx"))?)
        };
        let (plain, with_lines) = (ptx(&[])?, ptx(&["-lineinfo"])?);
        let code = with_lines.lines().take_while(|line| !line.starts_with(".file"));
        let is_same = code.filter(|line| !line.starts_with("\t.loc ")).eq(plain.lines());
        ensure(is_same, format!("-lineinfo changes {}", case.path.display()))?;
    }
    Ok(())
}

const NESTED: &str = "#include <array>
template <int N> __device__ __forceinline__ void put(std::array<int, 4>* to, int at) {
  if constexpr (N > 0) put<N - 1>(to, at);
  else to->fill(at), atomicAdd(to->data() + at, 1);
}
__device__ __forceinline__ void outer(std::array<int, 4>* to, int at) {
  put<1>(to, at);
}
__global__ void kernel(std::array<int, 4>* to, int at) {
  outer(to, 0);
  outer(to + at, at);
}
int main() {
  std::array<int, 4>* to;
  cudaMalloc(&to, sizeof *to);
  kernel<<<1, 1>>>(to, 1);
  return cudaDeviceSynchronize();
}";

fn line_info_has_chains_of_calls() -> Outcome {
    let folder = Folder::new();
    folder.write("k.cu", NESTED);
    let flags = "-std=c++20 --expt-relaxed-constexpr -lineinfo k.cu";
    folder.warpcc(&format!("-cubin {flags}")).succeeds()?;
    let text = folder.warpcc(&format!("-ptx -o - {flags}")).succeeds()?.stdout;
    let module = ptx::parse(&text)?;
    let body = module.functions[0].parse_body()?;
    let chain = |instruction: &ptx::Instruction| {
        let locations = std::iter::successors(instruction.location, |&index| body.locations[index].inlined_at);
        let own = locations.map(|index| body.locations[index]).map(|at| if at.file == 1 { at.line } else { 0 });
        own.collect::<Vec<_>>()
    };
    let chains: Vec<_> = body.instructions.iter().filter(|it| it.opcode == ptx::Opcode::Atom).map(chain).collect();
    ensure(chains == [[0, 4, 3, 7, 10], [0, 4, 3, 7, 11]], format!("the chains are {chains:?}"))?;
    let numbers = text.lines().filter_map(|line| line.strip_prefix(".b8 ")).flat_map(|line| line.split(','));
    let names: String = numbers.map(|byte| char::from(byte.parse::<u8>().unwrap())).collect();
    let symbols = ["_Z5outerPSt5arrayIiLm4EEi\0", "_Z3putILi0EEvPSt5arrayIiLm4EEi\0"];
    ensure(symbols.iter().all(|symbol| names.contains(symbol)), format!("the inlined functions are {names:?}"))
}

fn reports_show_chains_of_calls() -> Outcome {
    let folder = Folder::new();
    let source = folder.write("k.cu", NESTED).display().to_string();
    let calls = [3, 7, 11].map(|line| format!("  inlined at {source}:{line}\n")).concat();
    folder.warpcc("-std=c++20 --expt-relaxed-constexpr -G -cudart shared k.cu").succeeds()?;
    folder.launch("a.out", &[]).says(&calls.replace("inlined at", "called from"))?;
    folder.warpcc("-std=c++20 --expt-relaxed-constexpr -lineinfo -cudart shared k.cu").succeeds()?;
    let report = folder.launch("a.out", &[]).says(&format!("{source}:4: error: out-of-bounds write"))?;
    report.says("  within /")?.says(&calls).map(drop)
}

fn paths_are_absolute_unless_mapped() -> Outcome {
    let folder = with_program()?;
    let root = folder.root().to_str().unwrap();
    let ptx = |flags: &str| folder.warpcc(&format!("-ptx -o - ./program.cu {flags}")).succeeds();
    ptx("-lineinfo")?.says(&format!("\"{root}/program.cu\""))?.says(&format!("\"{root}/types.h\""))?;
    ptx(&format!("-lineinfo -fdebug-prefix-map={root}=/src"))?.says("\"/src/types.h\"")?.never_says(root)?;
    let dwarf = built(&folder, &format!("program.cu -ffile-prefix-map={root}=/src"))?;
    let unit = dwarf.entries.values().next().unwrap();
    let names = [DW_AT_name, DW_AT_comp_dir].map(|name| unit.text(name).unwrap_or_default());
    ensure(names == ["/src/program.cu", "/src"], format!("the unit is {names:?}"))?;
    // The objects of two folders differ, so a cache has to tell them apart.
    let other = with_program()?;
    let settings = |folder: &Folder, flags: &str| -> Result<String, Failed> {
        let flags = flags.replace('~', folder.root().to_str().unwrap());
        Ok(folder.warpcc(&format!("-E program.cu {flags}")).succeeds()?.stdout.lines().last().unwrap().to_owned())
    };
    for (flags, is_shared) in [("-lineinfo", false), ("-lineinfo -fdebug-prefix-map=~=/src", true)] {
        ensure((settings(&folder, flags)? == settings(&other, flags)?) == is_shared, format!("caching under {flags}"))?;
    }
    Ok(())
}
