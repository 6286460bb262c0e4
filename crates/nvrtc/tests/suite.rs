//! The project's suite tests the library. Having a test of the same name here makes Cargo build it for that suite.

#[test]
fn exports_only_versioned_functions_of_nvrtc() {
    let mut nm = std::process::Command::new("nm");
    let listed =
        nm.args(["--dynamic", "--defined-only", env!("CARGO_BIN_EXE_libwarpcc-nvrtc")]).output().unwrap().stdout;
    let listed = String::from_utf8(listed).unwrap();
    // GNU ld also lists the version itself.
    let names: Vec<_> =
        listed.lines().filter_map(|line| line.rsplit(' ').next()).filter(|it| !it.starts_with("lib")).collect();
    assert!(
        names.len() > 24 && names.iter().all(|it| it.starts_with("nvrtc") && it.ends_with("@@libnvrtc.so.13")),
        "{listed}"
    );
}
