//! Input that grows without bound meets a stated limit: an error with a place, and no crash, hang or heap of memory.

use crate::support::{Folder, Outcome, Test, WARPCC, ensure, run};

const RESIDENT_KILOBYTES: u32 = 2 << 20;
/// Spares the machine when a limit is lost. The allocator and the stacks map far more than they use.
const MAPPED_KILOBYTES: u32 = 3 * RESIDENT_KILOBYTES;
const MANY: usize = 100_000;

fn nested(open: &str, inner: &str, close: &str) -> String {
    format!("{}{inner}{}", open.repeat(MANY), close.repeat(MANY))
}

/// `step` for each of `levels`, with `@` for the level and `^` for the next.
fn ladder(levels: usize, step: &str) -> String {
    (0..levels).map(|level| step.replace('@', &level.to_string()).replace('^', &(level + 1).to_string())).collect()
}

/// Each has a name, declarations, and the body of a kernel.
#[rustfmt::skip]
fn runaways() -> Vec<(&'static str, String, String)> {
    let declared = |name, declarations: &str, body: &str| (name, declarations.to_owned(), body.to_owned());
    let body = |name, body: String| (name, String::new(), body);
    let tree = "template <int N, int> struct B; template <int N> struct A : B<N, 0>, B<N, 1> {}; template <> struct A<0> {};\
                template <int N, int> struct B : virtual A<N - 1> {};";
    vec![
        declared("includes", "#include \"k.cu\"\n#include \"k.cu\"", ""),
        declared("doubling_macros", &ladder(60, "#define M^ M@ M@\n"), "M60"),
        declared("nested_macro_arguments", "#define F(x) x", &nested("F(", "1", ")")),
        declared("nested_condition", &format!("#if {}\n#endif", nested("(", "1", ")")), ""),
        body("parentheses", nested("(", "1", ")")),
        body("blocks", nested("{", "", "}")),
        body("lambdas", nested("[] {", "", "}();")),
        body("operators", format!("*p{}", " && *p".repeat(MANY))),
        body("else_ifs", "if (*p) ++p; else ".repeat(MANY)),
        body("labels", ladder(MANY, "label@:")),
        body("designator", "int a[1 << 30] = {[1000000000] = 1}; *p = a[*p]".into()),
        body("vector", "int v __attribute__((vector_size(1 << 30))) = {}; *p = v[*p]".into()),
        declared("template_arguments", "template <class> struct A {};", &nested("A<", "int", ">")),
        declared("class_instances", "template <int N> struct A : A<N + 1> {};", "A<0> a"),
        declared("function_instances", "template <class T> void f() { f<T*>(), f<T (*)()>(); }", "f<int>()"),
        declared("doubling_packs", "template <class... T> struct A : A<T..., T...> {};", "A<int> a"),
        declared("doubling_bases", tree, "A<40> a"),
        declared("doubling_members", &format!("struct S0 {{ int a; }};{}", ladder(40, "struct S^ { S@ a, b; };")), "S40 s = {}"),
        declared("fold", "template <int... I> int f() { return (I + ...); } template <int N> int g() { return f<__integer_pack(N)...>(); }", "g<100000>()"),
        declared("parameter", "struct S { char bytes[1 << 30]; }; __attribute__((noinline)) S f(S s) { return s; }", "f(*(S*)p)"),
        declared("inlining", &format!("void f0(int* p) {{ p[*p]++; }}{}", ladder(4, &format!("inline __attribute__((always_inline)) void f^(int* p) {{ {} }}", "f@(p);".repeat(200)))), "f4(p)"),
        declared("constant_calls", "constexpr int f(int n) { return f(n + 1); }", "constexpr int x = f(0)"),
        declared("constant_steps", "constexpr int f() { for (;;) {} }", "constexpr int x = f()"),
        declared("constant_array", "constexpr int f() { struct { int a = 1; } all[1 << 30]{}; return all[0].a; }", "constexpr int x = f()"),
        declared("constant_memory", "constexpr int f() { int a[99999][99999] = {}; for (auto& row : a) row[99998] = 1; return 1; }", "constexpr int x = f()"),
    ]
}

pub fn tests() -> Vec<Test> {
    let test = |(name, declarations, body)| {
        let source = format!("{declarations}\n__attribute__((global)) void kernel(int* p) {{ {body}; }}\n");
        Test { tools: &["time"], ..Test::new(format!("limits/{name}"), move || meets_a_limit(&source)) }
    };
    runaways().into_iter().map(test).collect()
}

fn meets_a_limit(source: &str) -> Outcome {
    let folder = Folder::new();
    folder.write("k.cu", source);
    let build = "\"$0\" k.cu -ptx -nocudainc --default-device -std=c++20";
    let script = format!("ulimit -d {MAPPED_KILOBYTES}; exec env time --quiet -f %M -o peak {build}");
    run(folder.command("sh").args(["-c", &script, WARPCC])).fails_cleanly()?.says("k.cu:")?.says("limit")?;
    let peak: u32 = std::fs::read_to_string(folder.path("peak"))?.trim().parse()?;
    ensure(peak < RESIDENT_KILOBYTES, format!("it took {peak} kB"))
}
