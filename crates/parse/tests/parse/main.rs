//! The outline and the parser, on small ambiguous inputs and on the host's standard library.

mod shape;
mod walk;

use base::{Diagnostic, Session};
use compiler::{Pass, Passes};
use hostcc::HostCompiler;
use std::process::Command;
use syntax::outline::{self, Entry};
use syntax::preprocess::{Disk, Files, Preprocessed};
use target::{Arch, Dialect};
use walk::Walk;

const PRELUDE: &str = "struct T; struct U; template <class...> struct X; template <int> int g(); int a, b, c;";

struct Unit {
    session: Session,
    preprocessed: Preprocessed,
    dialect: Dialect,
}

fn describe(session: &Session, problem: &Diagnostic) -> String {
    let (path, position) = session.sources.presumed(problem.loc.unwrap());
    format!("{}:{}:{}: {}\n", path.display(), position.line, position.column, problem.message)
}

fn unit(source: &str) -> Unit {
    let file = tempfile::Builder::new().suffix(".cu").tempfile().unwrap();
    std::fs::write(file.path(), source).unwrap();
    let (run, flags) = (|command: &mut Command| Ok(command.output().unwrap()), ["-std=c++20".into()]);
    let host = HostCompiler::probe("g++".as_ref(), &flags, Some(env!("CARGO_TARGET_TMPDIR").as_ref()), &run).unwrap();
    let (session, dialect) = (Session::default(), host.dialect());
    let pass = Pass::Device { arch: Arch::plain(90), has_builtin: &|_| true };
    let passes = Passes::new(&host, file.path(), &[], (13, 0), 0);
    let preprocessed = passes.preprocess(&Files::new(&session, &Disk, dialect), pass, false).unwrap();
    Unit { session, preprocessed, dialect }
}

/// The shape of the last statement, and all the problems.
fn parse(source: String) -> (String, String) {
    let parse = move || {
        let unit = unit(&source);
        let (arena, outline) = (bumpalo::Bump::new(), outline::skim(&unit.preprocessed.tokens, &unit.session.names));
        let walk = Walk::all(&unit, &arena, &outline);
        let shape = walk.statements.last().map(|statement| shape::Shape(walk.parser).statement(statement));
        (shape.unwrap_or_default(), walk.problems.iter().map(|problem| describe(&unit.session, problem)).collect())
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(parse).unwrap().join().unwrap()
}

fn statement(text: &str) -> (String, String) {
    parse(format!("{PRELUDE} void f() {{ {text} }}"))
}

#[test]
fn ambiguous_statements_are_read_as_the_standard_says() {
    for (text, expected) in [
        ("T * x;", "declare(x*)"),
        ("a * b;", "*(a b)"),
        ("T(x);", "declare(x)"),
        ("T(a) + 1;", "+(call(T a) 1)"),
        ("T x(U(y));", "declare(x())"),
        ("T x(U(a + 1));", "declare(x=call(U +(a 1)))"),
        ("T x(a), (*y)[2];", "declare(x=a y[]*)"),
        ("(T)-a;", "cast(-(a))"),
        ("(a)-b;", "-(a b)"),
        ("(T()) - b;", "-(call(T) b)"),
        ("a < b, c > (a);", ",(<(a b) >(c a))"),
        ("g<1>(a);", "call(g<1> a)"),
        ("g<(1 > 2)>();", "call(g<>(1 2)>)"),
        ("X<X<T *>, a * b, T(U), T(a)>::f();", "call(X<X<type> *(a b) type call(T a)>::f)"),
        ("a.m < b && c > (a);", "&&(<(.(a m) b) >(c a))"),
        ("a.m<b>(c);", "call(.(a m<b>) c)"),
        ("a.m < b >> c;", "<(.(a m) >>(b c))"),
        ("a = b ? c : a = 1;", "=(a ?(b c =(a 1)))"),
        ("g<1><<<a >> 1, g<g<2>>>>>(b);", "launch(g<1> >>(a 1) g<g<2>> b)"),
        ("sizeof(T *) + sizeof(a)[b];", "+(sizeof(type) sizeof(index(a b)))"),
        ("a(b + c..., sizeof...(T));", "call(a expand(b c) other)"),
        ("([&] { a(b...); g<c>(); }(), ...);", "fold(a g c)"),
    ] {
        assert_eq!(statement(text), (expected.to_owned(), String::new()), "{text}");
    }
}

#[test]
fn errors_say_what_was_expected() {
    for (text, expected) in [
        ("a = b c;", "expected ';' before 'c'"),
        ("int x = ;", "expected an expression before ';'"),
        ("long char x;", "these specifiers make no type"),
        ("X<int x> y;", "expected '>' before 'x'"),
        ("if (a) b else c;", "expected ';' before 'else'"),
        (&format!("{}a{};", "(".repeat(5000), ")".repeat(5000)), "nests deeper than the limit"),
    ] {
        let (_, problems) = statement(text);
        assert!(problems.contains(expected), "{text}: {problems}");
    }
}

#[test]
fn nested_ambiguities_do_not_take_exponential_time() {
    for (open, close) in
        [("g<decltype(", "){}>()"), ("sizeof(T(*a[", "]) + 1)"), ("(T(", ") + 1)"), ("a.m < (", ") > b")]
    {
        let (_, problems) = statement(&format!("{}1{};", open.repeat(40), close.repeat(40)));
        assert_eq!(problems, "", "{open}");
    }
}

#[test]
fn the_standard_library_parses_and_agrees_with_its_outline() {
    let headers = ["algorithm", "chrono", "complex", "functional", "future", "iostream", "map", "random", "variant"];
    let (_, problems) = parse(headers.map(|header| format!("#include <{header}>\n")).concat());
    assert_eq!(problems, "");
}

#[test]
fn the_outline_finds_every_name() {
    let empty = unit("");
    let built_in = outline::skim(&empty.preprocessed.tokens, &empty.session.names).items.entries().len();
    for (source, expected) in [
        ("typedef struct S { struct Node *next; } A, *B;", "Class S, ElaboratedClass Node, Alias A, Alias B"),
        ("enum E { p = 1 < 2, q }; enum class F { r };", "Enum E, Enumerator p, Enumerator q, Enum F"),
        ("using A = enum E { p };", "Alias A, Enum E, Enumerator p"),
        ("static union { int i; struct { int j : 2; }; };", "AnonymousMember i, AnonymousMember j"),
        (
            "int (*p)(int), (f)(int), v(3), w = v < 2, z = v > 1;",
            "Variable p, Function f, Variable v, Variable w, Variable z",
        ),
        ("template <int N, bool = N < 3> struct S : B<N> {}; int after;", "Class S, Variable after"),
        (
            "template <int> int value; template <class T, bool = T::value<T::size> struct S : B<T> {}; int after;",
            "Variable value, Class S, Variable after",
        ),
        ("template <class T> S(T) -> S<T>; template <> struct S<int>;", "DeductionGuide S, ClassSpecialization S"),
        ("template <class T> requires requires { T(); } T operator<(T, T) {} int i;", "Function operator<, Variable i"),
        ("A::A() : b{1}, c(2) {} A::~A() {}", "Function (constructor), Function (destructor)"),
        (r#"extern "C" { int f(); } int operator""_k(char);"#, r#"Function f, Function operator""_k"#),
    ] {
        let unit = unit(source);
        let outline = outline::skim(&unit.preprocessed.tokens, &unit.session.names);
        let show = |entry: &Entry| format!("{:?} {}", entry.kind, unit.session.names.text(entry.name));
        assert_eq!(outline.items.entries()[built_in..].iter().map(show).collect::<Vec<_>>().join(", "), expected);
    }
}
