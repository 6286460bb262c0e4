//! The texts made from the tables of flags and warnings: `--help`, the reference pages and shell completions.

use super::flag::{Flag, Takes};
use super::table::{SECTIONS, flags};
use base::warning::{FAMILIES, Family, Peer, Row, Tier};

const USAGE: &str = "\
warpcc compiles CUDA C++. It takes nvcc's flags and clang's.

Usage:
  warpcc [FLAGS] FILE...             compile and link .cu, .cpp, .c, .o and .a files
  warpcc run --help                  run a program, on the CPU if asked
  warpcc toolkit list [FLAGS]        show the CUDA toolkits on this machine, and which is used
  warpcc toolkit install [VERSION]   get a toolkit from NVIDIA's Python wheels
  warpcc cache [clear]               show or empty the build cache
  warpcc sccache pack ARCHIVE        pack the tools for sccache's build servers
  warpcc nvrtc path [12|13]          print where the drop-in for libnvrtc.so is
  warpcc clangd BUILD                write compile_commands.json for clangd, from that of the folder BUILD
  warpcc completions bash|zsh|fish   print a completion script
";

const PAGE_INTRODUCTION: &str = "\
# Flags

warpcc takes nvcc's flags and clang's CUDA flags, in any mix. This page is made from the flag table in
`src/cli/table`; `UPDATE_EXPECT=1 cargo test --lib` writes it anew.

- A value follows `=` or a space. `-I`, `-D`, `-U`, `-L`, `-l` and `-O` may be glued to theirs. BOOL is `true` or `false`.
- As under nvcc, lists split at commas: `-DA=1,B=2` defines two macros, and `\\,` is a comma. A comma that nvcc could
  not take is kept: `-DA=1,2`, `-DX=f(a,b)`, `-Xcompiler -Wl,-z,now`, or a folder that exists with a comma in its name.
- `-WNAME`, `-Wno-NAME`, `-Werror=NAME`, `-Wall` and `-Wextra` steer [warnings](warnings.md) in device code and host code.
- Other flags that begin with `-W`, `-f` or `-m` go to the host compiler. Any other unknown flag is an error.
- In an options file, double quotes group words and a backslash escapes, though [on Windows](systems.md#windows) only a quote. A single quote groups only at the start of a word.
  `@FILE` follows GCC, for which both quotes group anywhere.
- `NVCC_PREPEND_FLAGS` and `NVCC_APPEND_FLAGS` go before and after the arguments.
";

/// The spellings, with the value after the last.
fn synopsis(flag: &Flag, quote: &str) -> String {
    let value = match flag.takes {
        Takes::Nothing => String::new(),
        Takes::Optional(_) => format!("[={}]", flag.value),
        Takes::Value | Takes::Glued => format!(" {}", flag.value),
    };
    format!("{quote}{}{value}{quote}", flag.names().collect::<Vec<_>>().join(&format!("{quote}, {quote}")))
}

pub fn help() -> String {
    let mut text = USAGE.to_owned();
    for (title, flags) in SECTIONS {
        text += &format!("\n{title}:\n");
        for flag in *flags {
            let synopsis = synopsis(flag, "");
            let gap = if synopsis.len() > 32 { format!("\n{:36}", "") } else { "  ".to_owned() };
            text += &format!("  {synopsis:32}{gap}{}\n", flag.help);
        }
    }
    text
}

#[cfg_attr(not(test), expect(dead_code, reason = "a test keeps docs/flags.md equal to it"))]
pub fn reference_page() -> String {
    let mut text = PAGE_INTRODUCTION.to_owned();
    for (title, flags) in SECTIONS {
        text += &format!("\n## {title}\n\n| Flag | Meaning |\n|---|---|\n");
        for flag in *flags {
            text += &format!("| {} | {} |\n", synopsis(flag, "`").replace('|', "\\|"), flag.help.replace('_', "\\_"));
        }
    }
    text
}

const WARNINGS_INTRODUCTION: &str = "\
# Warnings

[Messages](messages.md) says how to steer them. This page is made from the table in `crates/base/src/warning`;
`UPDATE_EXPECT=1 cargo test --lib` writes it anew.

A name in parentheses has the same effect. nvcc gives the numbers in bold by default, so `-Werror all-warnings` makes errors
of those. Where several flags turn a name on, each adds more cases.

| Name | nvcc's numbers | On | Meaning |
|---|---|---|---|
";

#[cfg_attr(not(test), expect(dead_code, reason = "a test keeps docs/warnings.md equal to it"))]
pub fn warnings_page() -> String {
    let line = |family: &Family| {
        let others = family.names().skip(1).collect::<Vec<_>>().join(", ");
        let others = if others.is_empty() { others } else { format!(" ({others})") };
        let rows = || family.members.iter().map(|member| member.row());
        let number =
            |row: Row| Some(format!("{1}{}{1}", row.number?.0, if row.peer == Peer::Nvcc { "**" } else { "" }));
        let numbers = rows().filter_map(number).collect::<Vec<_>>().join(", ");
        let tiers = [
            (Tier::Default, "default"),
            (Tier::All, "`-Wall`"),
            (Tier::Extra, "`-Wextra`"),
            (Tier::OnRequest, "by name"),
        ];
        let used = tiers.into_iter().filter(|&(tier, _)| rows().any(|row| row.tier == tier));
        let used = used.map(|(_, text)| text).collect::<Vec<_>>().join(", ");
        format!("| `{}`{others} | {numbers} | {used} | {} |\n", family.name(), family.meaning.replace('|', "\\|"))
    };
    FAMILIES.iter().map(line).fold(WARNINGS_INTRODUCTION.to_owned(), |page, line| page + &line)
}

const COMMANDS: &str = "run toolkit cache sccache nvrtc clangd completions";
/// The words that may follow a command.
const AFTER_COMMANDS: [(&str, &str); 5] = [
    ("toolkit", "list install"),
    ("cache", "clear"),
    ("sccache", "pack"),
    ("nvrtc", "path"),
    ("completions", "bash zsh fish"),
];

const ZSH_AS_BASH: &str = "\
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i -D; }
autoload -U +X bashcompinit && bashcompinit
";

pub fn completions(shell: &str) -> Option<String> {
    match shell {
        "bash" => Some(bash_completions()),
        "zsh" => Some(format!("{ZSH_AS_BASH}{}", bash_completions())),
        "fish" => Some(fish_completions()),
        _ => None,
    }
}

fn bash_completions() -> String {
    let names = flags().flat_map(Flag::names).collect::<Vec<_>>().join(" ");
    let cases: String = flags()
        .filter(|flag| !flag.choices().is_empty())
        .map(|flag| (flag.spellings.replace(' ', "|"), flag.choices().join(" ")))
        .chain(AFTER_COMMANDS.map(|(command, words)| (command.to_owned(), words.to_owned())))
        .map(|(before, words)| format!("    {before}) words='{words}' ;;\n"))
        .collect();
    format!(
        r#"_warpcc() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} flag=${{COMP_WORDS[COMP_CWORD-1]}} words=
  [[ $flag == = ]] && flag=${{COMP_WORDS[COMP_CWORD-2]}}
  [[ $word == = ]] && word=
  case $flag in
{cases}    *) if [[ $word == -* ]]; then words='{names}'; elif [[ $COMP_CWORD == 1 && $word ]]; then words='{COMMANDS}'; fi ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _warpcc warpcc
"#
    )
}

fn fish_completions() -> String {
    let commands = format!("complete -c warpcc -n __fish_is_first_arg -a '{COMMANDS}'\n");
    let after =
        |(command, words)| format!("complete -c warpcc -n '__fish_seen_subcommand_from {command}' -f -a '{words}'\n");
    let options = flags().flat_map(|flag| flag.names().map(|name| fish_completion(flag, name)));
    [commands].into_iter().chain(AFTER_COMMANDS.map(after)).chain(options).collect()
}

fn fish_completion(flag: &Flag, name: &str) -> String {
    let option = name.strip_prefix("--").map_or_else(|| format!("-o '{}'", &name[1..]), |long| format!("-l '{long}'"));
    let value = match (flag.takes, flag.choices()) {
        (Takes::Nothing | Takes::Optional(_), _) => String::new(),
        (_, choices) if choices.is_empty() => " -r".to_owned(),
        (_, choices) => format!(" -x -a '{}'", choices.join(" ")),
    };
    format!("complete -c warpcc {option}{value} -d '{}'\n", flag.help.replace('\'', "\\'"))
}
