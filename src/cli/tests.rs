use super::flag::{Action, Takes};
use super::{Input, Options, Stage, help, parse, table};
use compiler::PreprocessorOption as Pre;
use std::collections::HashSet;
use std::ffi::OsString;

fn read(line: &str) -> Result<Options, String> {
    parse::parse(line.split(' ').map(OsString::from))
}

#[test]
fn every_spelling_is_unique_and_parses() {
    let mut seen = HashSet::new();
    for flag in table::flags().filter(|flag| !matches!(flag.action, Action::OptionsFile)) {
        let value = match (flag.choices().first(), flag.value) {
            (Some(choice), _) => choice,
            (None, "BOOL") => "true",
            (None, "ARGS") if flag.spellings.contains("-Xcudafe") => "--remarks",
            (None, "ARGS") => "-compress-all",
            (None, _) => "64",
        };
        for name in flag.names() {
            assert!(name.starts_with('-') && seen.insert(name), "{name:?} is malformed or listed twice");
            let line = if matches!(flag.takes, Takes::Nothing) { name.to_owned() } else { format!("{name}={value}") };
            let parsed = read(&line);
            assert_eq!(parsed.is_err(), matches!(flag.action, Action::Refuse), "{line}: {parsed:?}");
        }
    }
}

#[test]
fn whole_names_beat_glued_values() {
    let options = read("-lineinfo -lm -Ofc=min -O3 -lib -Iinc -isystem=sys -t4").unwrap();
    assert_eq!(options.inputs, [Input::Library("m".into())]);
    assert_eq!(options.host_flags, ["-O3"]);
    assert_eq!(options.preprocessor, [Pre::Dir("inc".into()), Pre::SystemDir("sys".into())]);
    assert_eq!((options.stage, options.threads), (Stage::Archive, Some(4)));
}

#[test]
fn dependency_flags_for_the_host_compiler_are_ours() {
    let options = read("-Xcompiler -MMD,-O2,-MF -Xcompiler a.d").unwrap();
    assert_eq!(options.host_flags, ["-O2"]);
    assert!(options.dependencies.with_compile && options.dependencies.file == Some("a.d".into()));
}

#[test]
fn werror_takes_a_value_only_if_it_is_nvccs() {
    assert!(read("-Werror all-warnings").unwrap().inputs.is_empty());
    assert_eq!(read("-Werror a.cu").unwrap().inputs.len(), 1);
    let options = read("-Werror=cross-execution-space-call,reorder -Werror=return-type").unwrap();
    assert_eq!(options.host_flags, ["-Werror=reorder", "-Werror=return-type"]);
    assert_eq!(options.policy.promotion, base::warning::Promotion::None);
}

#[test]
fn unknown_flags_get_a_suggestion_unless_they_are_forwarded() {
    assert_eq!(read("--use-fast-math").unwrap_err(), "unknown flag '--use-fast-math'; did you mean '--use_fast_math'?");
    assert!(read("-fgpu-rcd").unwrap_err().ends_with("did you mean '-fgpu-rdc'?"));
    assert_eq!(read("--odd -forward-unknown-to-host-compiler").unwrap().host_flags, ["--odd"]);
    assert_eq!(read("-Wall -fPIC -march=native -pthread").unwrap().host_flags.len(), 4);
}

#[test]
fn argument_files_follow_their_compilers_quoting() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("flags");
    std::fs::write(&file, "\u{feff}-DA=\\\"q\\\"\r\n-DB=\\\\\\\"q\\\\\\\" -I\"a b\"\r\n").unwrap();
    let expected = |a: &str, b: &str| [Pre::Define(a.into()), Pre::Define(b.into()), Pre::Dir("a b".into())];
    assert_eq!(read(&format!("-optf {}", file.display())).unwrap().preprocessor, expected("A=q", "B=\"q\""));
    assert_eq!(read(&format!("@{}", file.display())).unwrap().preprocessor, expected("A=\"q\"", "B=\\\"q\\\""));
    std::fs::write(&file, format!("@{}", file.display())).unwrap();
    assert!(read(&format!("@{}", file.display())).unwrap_err().ends_with("it includes itself"));
}

#[test]
fn the_reference_pages_are_current() {
    for (name, text) in [("flags", help::reference_page()), ("warnings", help::warnings_page())] {
        let page = format!("{}/docs/{name}.md", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            std::fs::write(&page, &text).unwrap();
        }
        assert!(std::fs::read_to_string(page).unwrap() == text, "run again with UPDATE_EXPECT=1");
    }
}
