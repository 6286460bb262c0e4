//! Class hierarchies: where their parts lie, and where virtual calls go.

use super::{pick, sometimes};
use fastrand::Rng;
use std::fmt::Write;

const INTEGERS: [(&str, u32); 6] =
    [("char", 8), ("short", 16), ("int", 32), ("unsigned", 32), ("long long", 64), ("Low", 64)];
const SCALARS: [&str; 10] = ["char", "char", "short", "int", "double", "void *", "__int128", "bool", "Low", "High"];
const REALIGNED: &str = "typedef long Low __attribute__((aligned(2)));
typedef char Bytes[8] __attribute__((aligned(8)));
using High = Bytes;
";
/// Each may decide whether others can use the tail padding of its class, `C`.
pub const SPECIAL_MEMBERS: [&str; 14] = [
    " BOTH C() {}",
    " C() = default;",
    " explicit C() = default;",
    " C() = default; C(const C &) = default;",
    " C() = default; C(int) = delete;",
    " C() = default; template <class T> BOTH C(T *) {}",
    " ~C() = default;",
    " BOTH ~C() {}",
    " C &operator=(const C &) = default;",
    " void operator=(const C &) = delete;",
    " BOTH void operator=(const C &) {}",
    " BOTH void operator=(C &&) {}",
    " char initialised = 1;",
    " private: char hidden; public:",
];
const MOST_SUBOBJECTS: usize = 12;
const PACKABLE: usize = 25;

/// Each class's direct bases and whether they are virtual, and the numbers of the virtual functions that it has.
#[derive(Default)]
pub struct Hierarchy(Vec<Vec<(usize, bool)>>, Vec<Vec<usize>>);

impl Hierarchy {
    /// Gives the new class's base clause.
    pub fn add(&mut self, rng: &mut Rng, virtual_odds: u32) -> String {
        let (class, mut bases) = (self.0.len(), Vec::new());
        for _ in 0..rng.usize(..4).min(class) {
            let base = rng.usize(..class);
            if self.subobjects(base).len() < MOST_SUBOBJECTS && bases.iter().all(|&(known, _)| known != base) {
                bases.push((base, rng.u32(..virtual_odds) == 0));
            }
        }
        let written =
            bases.iter().map(|&(base, is_virtual)| format!("{}C{base}", if is_virtual { "virtual " } else { "" }));
        let clause = written.collect::<Vec<_>>().join(", ");
        self.0.push(bases);
        if clause.is_empty() { clause } else { format!(": {clause}") }
    }

    /// Gives those that the new class declares.
    pub fn add_functions(&mut self, rng: &mut Rng, odds: u32) -> Vec<usize> {
        let bases = &self.0[self.1.len()];
        let inherited: Vec<usize> = bases.iter().flat_map(|&(base, _)| self.1[base].clone()).collect();
        // What two bases bring is overridden, so that its final overrider is unique.
        let is_contested = |function: &usize| inherited.iter().filter(|&other| other == function).count() > 1;
        let own: Vec<usize> = (0..4).filter(|function| rng.u32(..odds) == 0 || is_contested(function)).collect();
        self.1.push((0..4).filter(|function| own.contains(function) || inherited.contains(function)).collect());
        own
    }

    /// Each as the classes on the way to it from the last virtual base, or from the complete class.
    fn subobjects(&self, class: usize) -> Vec<Vec<usize>> {
        let mut found = vec![vec![class]];
        let mut next = 0;
        while let Some(path) = found.get(next).cloned() {
            for &(base, is_virtual) in &self.0[path[path.len() - 1]] {
                let longer = if is_virtual { vec![base] } else { [&path[..], &[base]].concat() };
                found.extend((!found.contains(&longer)).then_some(longer));
            }
            next += 1;
        }
        found
    }

    /// With the class itself.
    fn unambiguous_bases(&self, class: usize) -> Vec<usize> {
        let all: Vec<usize> = self.subobjects(class).iter().map(|path| path[path.len() - 1]).collect();
        all.iter().copied().filter(|&base| all.iter().filter(|&&other| other == base).count() == 1).collect()
    }
}

pub fn layouts(rng: &mut Rng) -> String {
    let (mut hierarchy, mut text, mut checks) = (Hierarchy::default(), String::new(), String::new());
    for class in 0..60 {
        let bases = hierarchy.add(rng, if class < PACKABLE { u32::MAX } else { 4 });
        let method = format!(" BOTH virtual void f{class}() {{}}");
        let (mut members, mut probes) = (String::new(), String::new());
        for index in 0..pick(rng, &[0, 0, 0, 1, 1, 2, 3, 5]) {
            add_field(rng, class, index, &mut members, &mut probes);
        }
        let special = pick(rng, &SPECIAL_MEMBERS).replace('C', &format!("C{class}"));
        members += sometimes(rng, 2, &special);
        // A vtable pointer in a packed class would be misaligned, so only the later classes have any.
        let may_be_dynamic = class >= PACKABLE;
        members += sometimes(rng, 5, if may_be_dynamic { &method } else { "" });
        let packed =
            if bases.is_empty() && !may_be_dynamic { sometimes(rng, 5, "__attribute__((packed)) ") } else { "" };
        let aligned = sometimes(rng, 20, "__attribute__((aligned(16))) ");
        let limit = if may_be_dynamic { "" } else { pick(rng, &["", "", "", "", "2", "4"]) };
        writeln!(text, "#pragma pack({limit})\nstruct {packed}{aligned}C{class} {bases} {{{members} }};").unwrap();
        for base in hierarchy.unambiguous_bases(class) {
            write!(probes, "\n    LOG((char *)static_cast<C{base} *>(&object) - (char *)&object);").unwrap();
        }
        let sizes = format!("LOG(sizeof(C{class}));\n    LOG(alignof(C{class}));");
        let object = format!("C{class} object;{probes}");
        writeln!(text, "BOTH __noinline__ void probe{class}(Log &log) {{\n    {sizes}").unwrap();
        writeln!(text, "    if constexpr (sizeof(C{class}) < 2048) {{ {object}\n}} }}").unwrap();
        write!(checks, " probe{class}(log);").unwrap();
    }
    format!("{FIRST_BIT}{REALIGNED}{text}#pragma pack()\nBOTH void record(Log &log) {{{checks} }}\n")
}

const FIRST_BIT: &str = "BOTH __noinline__ void clear(void *object, int size) { while (size--) ((char *)object)[size] = 0; }
BOTH __noinline__ int first_bit(void *object) { int at = 0; while (!(((char *)object)[at / 8] >> at % 8 & 1)) ++at; return at; }
";

fn add_field(rng: &mut Rng, class: usize, index: usize, members: &mut String, probes: &mut String) {
    let name = format!("m{class}_{index}");
    if rng.u32(..3) == 0 {
        let (ty, bits) = pick(rng, &INTEGERS);
        if rng.u32(..4) == 0 {
            let width = rng.u32(..bits);
            return write!(members, " {ty} : {};", pick(rng, &[0, width])).unwrap();
        }
        write!(members, " {ty} {name} : {};", rng.u32(1..=bits)).unwrap();
        let set = format!("C{class} copy; clear(&copy, sizeof copy); copy.{name} = 1;");
        return write!(probes, "\n    {{ {set} LOG(first_bit(&copy)); }}").unwrap();
    }
    let is_class = class > 0 && rng.bool();
    let ty = if is_class { format!("C{}", rng.usize(..class.min(PACKABLE))) } else { pick(rng, &SCALARS).into() };
    let overlap = if is_class {
        pick(rng, &["", "", "[[no_unique_address]] ", "[[no_unique_address]] ", "[[no_unique_address]] volatile "])
    } else {
        ""
    };
    let (array, aligned) = (sometimes(rng, 6, "[3]"), sometimes(rng, 12, " __attribute__((aligned(8)))"));
    write!(members, " {overlap}{ty} {name}{array}{aligned};").unwrap();
    write!(probes, "\n    LOG((char *)&object.{name} - (char *)&object);").unwrap();
}

/// Every function logs its class and where it finds its bases, also while the object is built and destroyed.
pub fn dispatch(rng: &mut Rng) -> String {
    let (mut hierarchy, mut text, mut checks) = (Hierarchy::default(), String::new(), String::new());
    for class in 0..16 {
        let bases = hierarchy.add(rng, 2);
        let own = hierarchy.add_functions(rng, 4);
        let (mut offsets, mut calls) = (String::new(), String::new());
        for base in hierarchy.unambiguous_bases(class) {
            write!(offsets, " LOG((char *)static_cast<C{base} *>(this) - (char *)this);").unwrap();
            for function in &hierarchy.1[base] {
                write!(calls, " static_cast<C{base} *>(this)->f{function}(log);").unwrap();
            }
        }
        let mut members: Vec<_> = own
            .iter()
            .map(|function| ("virtual ", "void ", format!("f{function}(Log &log)"), format!("LOG({class});{offsets}")))
            .collect();
        members.push(("", "void ", "visit()".into(), format!("Log &log = *CURRENT;{offsets}{calls}")));
        members.push(("", "", format!("C{class}()"), "visit();".into()));
        members.push(("virtual ", "", format!("~C{class}()"), "visit();".into()));
        writeln!(text, "struct C{class} {bases} {{ {}", sometimes(rng, 2, "int data;")).unwrap();
        let mut definitions = String::new();
        for (specifier, result, head, body) in members {
            writeln!(text, "    BOTH __noinline__ {specifier}{result}{head};").unwrap();
            let (inline, files) = pick(rng, &[("inline ", "1"), ("", "IN_FILE(0)"), ("", "IN_FILE(1)")]);
            writeln!(definitions, "#if {files}\nBOTH {inline}{result}C{class}::{head} {{ {body} }}\n#endif").unwrap();
        }
        writeln!(text, "}};\n{definitions}").unwrap();
        let base = pick(rng, &hierarchy.unambiguous_bases(class));
        writeln!(checks, "    delete static_cast<C{base} *>(new C{class});").unwrap();
    }
    format!(
        "{CURRENT_LOG}{text}#if IN_FILE(0)\nBOTH void record(Log &log) {{\n    CURRENT = &log;\n{checks}}}\n#endif\n"
    )
}

const CURRENT_LOG: &str = "#if IN_FILE(0)
Log *host_log;
__device__ Log *device_log;
#else
extern Log *host_log;
extern __device__ Log *device_log;
#endif
#ifdef __CUDA_ARCH__
#define CURRENT device_log
#else
#define CURRENT host_log
#endif
";
