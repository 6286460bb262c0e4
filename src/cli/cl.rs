//! Reads flags in cl's spelling, which begin with `/` or `-`.

use super::words;
use std::ffi::OsString;

/// Those that warpcc has to understand, with g++'s spelling. Their values may be attached.
const VALUED: &[(&str, &str)] = &[("D", "-D"), ("U", "-U"), ("I", "-I"), ("FI", "-include")];

const SWITCHES: &[(&str, &str)] = &[
    ("w", "-w"),
    ("W0", "-w"),
    ("WX", "-Werror"),
    ("WX-", "-Wno-error"),
    ("wd4996", "-Wno-deprecated-declarations"),
    ("we4996", "-Werror=deprecated-declarations"),
];

/// warpcc decides what the host compiler makes, and it has read the headers itself.
const DROPPED: &[&str] = &["c", "TP", "TC", "showIncludes", "showIncludes:user"];
const DROPPED_PREFIXES: &[&str] = &["Fo", "Fp", "Yc", "Yu"];

/// The marked words are the user's for the host compiler. Those that stay marked reach it as they are.
pub fn translate(flags: Vec<OsString>) -> Vec<OsString> {
    // nvcc compiles host code with exceptions.
    let (mut out, mut rest) = (vec![hostcc::marked("/EHsc")], flags.into_iter());
    let bare = |word: OsString| hostcc::unmarked(&word).map_or(word.clone(), Into::into);
    while let Some(word) = rest.next() {
        let flag =
            hostcc::unmarked(&word).and_then(|own| ["/", "-"].iter().find_map(|it| words::strip_prefix(own, it)));
        let Some(flag) = flag else {
            out.push(word);
            continue;
        };
        if flag == "link" {
            let for_linker = rest.as_slice().iter().take_while(|word| hostcc::unmarked(word).is_some()).count();
            out.extend(rest.by_ref().take(for_linker).flat_map(|word| ["-Xlinker".into(), bare(word)]));
        } else if let Some((value, gnu)) =
            VALUED.iter().find_map(|(cl, gnu)| Some((words::strip_prefix(flag, cl)?, gnu)))
        {
            out.push(gnu.into());
            out.extend(if value.is_empty() { rest.next().map(bare) } else { Some(value.into()) });
        } else if let Some((_, gnu)) = SWITCHES.iter().find(|(cl, _)| flag == *cl) {
            out.push(gnu.into());
        } else if flag == "Xclang" || flag == "imsvc" || flag == "external:I" || flag == "winsysroot" {
            // The value may be a path, which looks like a flag.
            out.extend([word].into_iter().chain(rest.next()));
        } else if !DROPPED.iter().any(|dropped| flag == *dropped) && !words::starts_with_any(flag, DROPPED_PREFIXES) {
            // clang's own flags, such as `-fno-rtti`, have no form with a slash.
            let is_cls =
                words::starts_with_any(flag, &["EH", "F", "G", "M", "O", "RTC", "Z", "bigobj", "nologo", "std:"]);
            out.push(if is_cls { hostcc::marked(words::join("/", flag)) } else { word });
        }
    }
    out
}
