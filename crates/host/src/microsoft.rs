//! What only assembly for Microsoft's ABI needs done to it.

use crate::records::unescaped;

/// Drops what Microsoft's linker is told of symbols that are gone, such as to keep or to export them.
pub(crate) fn without_directives(assembly: &[u8], is_gone: impl Fn(&str) -> bool) -> Vec<u8> {
    let is_about_one = |line: &str| {
        let (_, operand) = line.trim_ascii().strip_prefix(".ascii\t\" /")?.split_once(':')?;
        let symbol = operand.split("\\\"").find(|part| !part.is_empty())?.trim_end_matches('"');
        Some(is_gone(symbol) || is_gone(&format!("\"{}\"", unescaped(symbol))))
    };
    let (mut out, mut is_dropped) = (Vec::with_capacity(assembly.len()), false);
    for line in assembly.split_inclusive(|&byte| byte == b'\n') {
        let text = str::from_utf8(line).unwrap_or_default();
        is_dropped = is_about_one(text).unwrap_or(is_dropped && text.trim_ascii() == ".ascii\t\",DATA\"");
        out.extend_from_slice(if is_dropped { &[] } else { line });
    }
    out
}

/// Types are compared by their names at run time, so the unnamed namespace needs one that no other file has.
pub(crate) fn with_own_namespace(assembly: &[u8], module: &str) -> Vec<u8> {
    const START: &[u8] = b"?A0x";
    let (mut out, mut copied) = (Vec::with_capacity(assembly.len()), 0);
    let own = store::digest([module]).to_uppercase();
    for start in memchr::memmem::find_iter(assembly, START).map(|start| start + START.len()) {
        let digits = assembly[start..].iter().take(own.len()).take_while(|byte| byte.is_ascii_hexdigit()).count();
        out.extend([&assembly[copied..start], &own.as_bytes()[..digits]].concat());
        copied = start + digits;
    }
    [&out, &assembly[copied..]].concat()
}
