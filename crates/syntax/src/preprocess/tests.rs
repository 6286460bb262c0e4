//! Expected tokens come from `g++ -E`, run on the same text.

use super::*;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use target::Dialect;

struct Memory<'a>(&'a [(&'a str, &'a [u8])]);

impl FileSystem for Memory<'_> {
    fn read(&self, path: &Path) -> std::io::Result<Option<FileContents>> {
        let file = self.0.iter().find(|(name, _)| Path::new(name) == path);
        Ok(file.map(|(_, bytes)| FileContents { bytes: bytes.to_vec(), modified: 0 }))
    }
}

struct NoFeatures;

impl Features for NoFeatures {
    fn operators(&self) -> &[String] {
        &[]
    }

    fn answer(&self, _: &str, _: &str, _: &dyn Fn() -> Vec<String>) -> Result<u64, String> {
        Ok(0)
    }
}

/// Preprocesses the first file, with the include folders `a` and `b`.
fn run<T>(files: &[(&str, &[u8])], text_only: bool, show: impl Fn(&Session, &Preprocessed) -> T) -> Result<T, String> {
    let (session, memory) = (Session::default(), Memory(files));
    let folders = ["a", "b"].map(|path| IncludeFolder { path: path.into(), origin: base::Origin::User });
    let config = Config {
        inputs: vec![Input::Main(files[0].0.into())],
        search: Search::among(&folders),
        features: &NoFeatures,
        gnu_extensions: true,
        microsoft_extensions: false,
        text_only,
        now: 0,
    };
    let unit = preprocess(&Files::new(&session, &memory, Dialect::Cxx20), &config);
    unit.map(|unit| show(&session, &unit)).map_err(|problems| problems[0].message.clone())
}

fn spellings(session: &Session, unit: &Preprocessed) -> String {
    let tokens = unit.tokens.tokens.iter().filter(|token| token.kind != crate::TokenKind::End);
    tokens.map(|token| session.names.text(token.text)).collect::<Vec<_>>().join(" ")
}

fn tokens(text: &[u8]) -> Result<String, String> {
    run(&[("<stdin>", text)], true, spellings)
}

/// Also checks that our printed text reads back as the same tokens.
fn assert_like_gcc(text: &str) {
    let mut command = Command::new("g++");
    command.args(["-E", "-P", "-w", "-undef", "-nostdinc", "-std=gnu++20", "-x", "c++", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let expected = output.status.success().then(|| tokens(&output.stdout).unwrap());
    assert_eq!(tokens(text.as_bytes()).ok(), expected, "for:\n{text}");
    if let Ok(printed) =
        run(&[("<stdin>", text.as_bytes())], true, |session, unit| preprocessed_text(session, unit, Dialect::Cxx20))
    {
        assert_eq!(tokens(&printed).ok(), expected, "printed for:\n{text}");
    }
}

#[test]
fn macros_expand_as_in_gcc() {
    for text in [
        "#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)",
        "#define loop loop + again\n#define again loop\nloop again",
        "#define id(x) x\n#define late id\nlate(late)(1) id(id)(2)",
        "#define s(x) #x\n#define xs(x) s(x)\n#define e\ns( a  \"b\\n\" 'c' ) xs(a e+e b) s()",
        "#define j(a,b,c) a##b##c\nj(1,,3) j(,,) j(<,<,=) j(L,,\"x\") j(\"x\",_,y) j(1.,e,+)",
        "#define p(f,...) f(0,##__VA_ARGS__)\n#define q(r...) (0,##r)\np(a) p(a,) p(a,1,2) q() q(1)",
        "#define o(a,...) a##__VA_OPT__(x __VA_ARGS__)##z #__VA_OPT__(a  b)\n#define e\no(1) o(1,e) o(1,2) o(,2,3)",
        "#define m -\n-m m- +m. 1 .m __COUNTER__ __COUNTER__ __LINE__",
        "#define f(a,b) b a\nf(1,\n#ifdef f\n2\n#else\n3\n#endif\n)",
        "#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n_Pragma(\"pop_macro(\\\"A\\\")\")\nA",
        "#line 40 \"other.h\"\n__LINE__ __FILE__\n__LINE__",
        "#define A B c\n#define B 1\nA A\n#undef B\nA\n#define c(x) x\nA(2) A A(3)\n#define L __LINE__\nL\nL",
        "#define f(a,b) a\nf(1)",
        "#define f(a) a##+\nf(1)",
        "#define f(a) a\nf((1)",
    ] {
        assert_like_gcc(text);
    }
}

#[test]
fn conditions_evaluate_as_in_gcc() {
    for condition in [
        "-1 < 0u",
        "-1 >> 70",
        "1 << -1",
        "(1 ? -1 : 0u) > 0",
        "0 && 1 / 0",
        "1 / 0",
        "'\\377' < 0",
        "'ab' == 24930",
        "L'\\x100' == 256",
        "0x1'0 == 0b1'0000 and not 00",
        "defined X || defined(__FILE__)",
        "true + false + other == 1",
        "-7 % 2 == -1",
        "1 +",
        "1.0",
        "(0, 1)",
    ] {
        assert_like_gcc(&format!("#if {condition}\nyes\n#else\nno\n#endif\n"));
    }
}

#[test]
fn tokens_split_as_in_gcc() {
    for text in [
        "a<::b> c<=>d 1'000e+3x .5 x...y ->* a+++b",
        "R\"x(a\n)\" // b)x\" u8\"c\" 'd'_e",
        "#define N 3\nlo\\\nng +\\\n= \"a\\\nb\" // c \\\n d\n/* e *\\\n */ \"%\"N",
        "#if 0\ndon't\n#bad\n#elif 1\nyes\n#elif 1/0\n#endif",
        "\u{feff}#define é 1\r\né \\u00e9\r\n",
        "#if 1\n",
        "/* open",
    ] {
        assert_like_gcc(text);
    }
}

#[test]
fn random_macros_expand_as_in_gcc() {
    let mut state = 1u64;
    let mut pick = |choices: &[&'static str]| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        choices[(state >> 33) as usize % choices.len()]
    };
    for _ in 0..60 {
        let mut text = String::new();
        for (head, own) in [
            ("A", "1"),
            ("B", "z"),
            ("F(x)", "x"),
            ("G(x,y)", "y x"),
            ("S(x)", "x ## 0"),
            ("V(x,...)", "__VA_OPT__(x __VA_ARGS__)"),
        ] {
            let body: Vec<_> = (0..3)
                .map(|_| pick(&[own, own, "A", "B", "F", "F(x)", "G(x,A)", "V(x)", "V(x,B)", "S(x)", "(x)", ""]))
                .collect();
            text += &format!("#define {head} {}\n", body.join(" "));
        }
        text.extend((0..4).map(|_| pick(&["A ", "B ", "F(A) ", "G(B,A) ", "G(,F)(2) ", "V(A,B) ", "F(F)(B) "])));
        assert_like_gcc(&text);
    }
}

#[test]
fn includes_follow_the_search_order() {
    let files: &[(&str, &[u8])] = &[
        ("main.cu", b"#include <x.h>\n#define H \"once.h\"\n#include H\n#include H\n#include <guard.h>\n#include <guard.h>\nend"),
        ("a/x.h", b"first\n#if __has_include_next(<x.h>)\n#include_next <x.h>\n#endif"),
        ("b/x.h", b"second\n#include \"near.h\"\n#if __has_include_next(<x.h>)\nthird\n#endif"),
        ("a/near.h", b"far"),
        ("b/near.h", b"near"),
        ("once.h", b"#pragma once\nonce"),
        ("b/guard.h", b"#ifndef G\n#define G\nguarded\n#endif"),
    ];
    assert_eq!(run(files, false, spellings).unwrap(), "first second near once guarded end");
    assert_eq!(run(files, false, |_, unit| unit.dependencies.len()), Ok(6));
}

#[test]
fn an_imported_file_is_read_once() {
    let main =
        b"#import \"a.h\"\n#import \"a.h\"\n#include \"a.h\"\n#include \"b.h\"\n#import \"b.h\"\n#include \"b.h\"";
    assert_eq!(run(&[("main.cu", main), ("a.h", b"a"), ("b.h", b"b")], false, spellings).unwrap(), "a b");
}

#[test]
fn keywords_are_canonical_and_pragmas_keep_their_place() {
    let text =
        b"#define N 4\n#define id(x) x\n#define U #pragma nounroll\n__inline__ and id(a\n#pragma unroll N\nb) U c";
    assert_eq!(run(&[("m", text)], false, spellings).unwrap(), "inline && a b c unroll 4 nounroll");
    let places = run(&[("m", text)], false, |_, unit| unit.tokens.pragmas.iter().map(|pragma| pragma.before).collect());
    assert_eq!(places, Ok(vec![3, 4]));
}

#[test]
fn other_encodings_keep_their_bytes_or_are_named() {
    assert_eq!(tokens(b"// caf\xe9\n\"\xe9\"").unwrap(), "\"\\351\"");
    assert!(tokens(b"\xff\xfei\0n\0").unwrap_err().contains("UTF-16"));
}

#[test]
fn limits_give_errors() {
    let doubling = format!("#define d(x) x x\n{}1{}", "d(".repeat(40), ")".repeat(40));
    let nested = format!("#if {}1", "(".repeat(100_000)) + "\n#endif";
    for text in ["#include \"<stdin>\"", &doubling, &nested] {
        assert!(tokens(text.as_bytes()).unwrap_err().contains("limit"));
    }
}
