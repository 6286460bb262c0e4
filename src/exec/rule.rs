//! Dependency files, in the form that make, Ninja and ccache read.

use crate::plan::Rule;
use std::ffi::OsStr;
use std::path::PathBuf;

/// `files` has the source first, and says which are system headers.
pub fn text(rule: &Rule, files: &[(PathBuf, bool)]) -> Vec<u8> {
    let spell = |(target, needs_quoting): &(std::ffi::OsString, bool)| {
        if *needs_quoting { quote(target) } else { target.as_encoded_bytes().to_vec() }
    };
    let mut text = rule.targets.iter().map(spell).collect::<Vec<_>>().join(&b' ');
    let listed = files.iter().filter(|(_, is_system)| !(rule.skip_system && *is_system));
    let names: Vec<_> = listed.map(|(path, _)| quote(path.as_os_str())).collect();
    text.extend([b": ", &names.join(&b" \\\n  "[..])[..], b"\n"].concat());
    for header in names.iter().skip(1).filter(|_| rule.phony) {
        text.extend([b"\n", &header[..], b":\n"].concat());
    }
    text
}

fn quote(name: &OsStr) -> Vec<u8> {
    let mut quoted = Vec::new();
    for &byte in name.as_encoded_bytes() {
        match byte {
            b' ' | b'\t' => {
                let backslashes = quoted.iter().rev().take_while(|&&earlier| earlier == b'\\').count();
                quoted.resize(quoted.len() + backslashes + 1, b'\\');
            }
            b'#' => quoted.push(b'\\'),
            b'$' => quoted.push(b'$'),
            _ => {}
        }
        quoted.push(byte);
    }
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_quoted_as_gcc_does() {
        let rule = Rule { file: PathBuf::new(), targets: vec![("a b.o".into(), true)], skip_system: true, phony: true };
        let files = [("a.cu".into(), false), ("/usr/x.h".into(), true), ("$ #.h".into(), false)];
        assert_eq!(text(&rule, &files), b"a\\ b.o: a.cu \\\n  $$\\ \\#.h\n\n$$\\ \\#.h:\n");
    }
}
