//! Reads forms.txt, and makes a kernel and its inputs from each form.

use std::fmt::Write;

use crate::inputs::{self, EDGES, Random};

const BLOCK: usize = 64;
pub const HEADER: &str = ".version 8.5\n.target sm_90a\n.address_size 64\n";

pub struct Form {
    pub family: &'static str,
    pub text: String,
    /// The allowed relative and absolute error, if the result is approximate.
    pub tolerance: Option<[f64; 2]>,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    code: String,
}

/// FNV-1a.
pub fn digest(bytes: impl IntoIterator<Item = u8>) -> u64 {
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

pub fn all() -> Vec<Form> {
    let (mut forms, mut family) = (Vec::new(), "");
    let joined = include_str!("forms.txt").replace("\\\n", "").leak();
    for line in joined.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[') {
            family = name.trim_end_matches(']');
            continue;
        }
        let (variables, template) = line.split_once(": ").expect("a line has variables and PTX");
        let (template, tolerance) = template.split_once(" ~ ").unwrap_or((template, ""));
        let tolerance =
            tolerance.split_once(' ').map(|(relative, absolute)| [relative, absolute].map(|n| n.parse().unwrap()));
        let texts =
            variables.split_whitespace().fold(vec![template.to_owned()], |texts, variable| expand(&texts, variable));
        forms.extend(texts.iter().map(|text| Form::new(family, text, tolerance)));
    }
    forms
}

fn expand(texts: &[String], variable: &str) -> Vec<String> {
    let (names, choices) = variable.split_once('=').expect("a variable has values");
    let substitute = |text: &String, choice: &str| {
        names
            .split('/')
            .zip(choice.split('/'))
            .fold(text.clone(), |text, (name, value)| text.replace(&format!("${name}"), value))
    };
    texts.iter().flat_map(|text| choices.split(',').map(move |choice| substitute(text, choice))).collect()
}

impl Form {
    fn new(family: &'static str, text: &str, tolerance: Option<[f64; 2]>) -> Form {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let (mut inputs, mut outputs, mut code) = (Vec::new(), Vec::new(), String::new());
        for (index, part) in text.split(['<', '>']).enumerate() {
            if index % 2 == 0 {
                code += part;
                continue;
            }
            let (kind, count) = part.split_once('*').map_or((part, 1), |(kind, count)| (kind, count.parse().unwrap()));
            let register = |nth: usize| {
                let (list, prefix) = match kind {
                    "a" | "b" | "c" => return format!("{kind}{nth}"),
                    _ if kind.starts_with('=') => (&mut outputs, "out"),
                    _ => (&mut inputs, "in"),
                };
                list.push(kind.trim_start_matches('=').to_owned());
                format!("{prefix}{}", list.len() - 1)
            };
            code += &(0..count).map(register).collect::<Vec<_>>().join(", ");
        }
        Form { family, text, tolerance, inputs, outputs, code }
    }

    pub fn key(&self) -> u64 {
        digest(self.text.bytes())
    }

    pub fn block(&self) -> usize {
        if self.family == "wgmma" { 2 * BLOCK } else { BLOCK }
    }

    /// Enough for every pair of edge values, unless the results are many or are all kept.
    pub fn threads(&self) -> usize {
        if self.outputs.len() > 3 || self.family == "wgmma" || (self.tolerance.is_some() && self.inputs.len() == 1) {
            4 * BLOCK
        } else {
            24 * BLOCK
        }
    }

    /// Each thread's inputs in turn.
    pub fn input_values(&self) -> Vec<u64> {
        let mut random = Random(self.key());
        let paired = if self.inputs.len() == 1 { EDGES } else { (EDGES * EDGES).min(self.threads() * 3 / 4) };
        let mut values = Vec::new();
        for thread in 0..self.threads() {
            for (index, kind) in self.inputs.iter().enumerate() {
                let edge = match index {
                    0 if thread < paired => Some(thread % EDGES),
                    1 if thread < paired => Some(thread / EDGES),
                    _ => Some(random.below(if thread < paired { 2 } else { 12 } * EDGES as u64) as usize),
                };
                values.push(inputs::sample(kind, edge.filter(|&edge| edge < EDGES), &mut random));
            }
        }
        values
    }

    /// A kernel that takes the addresses of its inputs, its outputs and its scratch memory.
    pub fn kernel(&self, name: &str) -> String {
        let (inputs, outputs) = (8 * self.inputs.len(), 8 * self.outputs.len());
        let block = self.block();
        let mut ptx = format!(
            ".visible .entry {name}(.param .u64 inputs, .param .u64 outputs, .param .u64 scratch) {{
             .shared .align 1024 .b8 tiles[16384];
             .reg .b32 a<8>, b<8>, c<8>, own, tile; .reg .b64 d<6>, from, to, far; .reg .pred p<2>;
             mov.u32 a0, %tid.x; mov.u32 a1, tiles; mad.lo.u32 own, a0, 32, a1; and.b32 tile, own, -1024;
             mov.u32 a1, %ctaid.x; mad.lo.u32 a0, a1, {block}, a0;
             ld.param.u64 from, [inputs]; mad.wide.u32 from, a0, {inputs}, from;
             ld.param.u64 to, [outputs]; mad.wide.u32 to, a0, {outputs}, to;
             ld.param.u64 far, [scratch]; mad.wide.u32 far, a0, 32, far;\n"
        );
        let mut stores = String::new();
        for (index, ty) in self.inputs.iter().map(|kind| inputs::register_type(kind)).enumerate() {
            let _ = match (ty.as_str(), 8 * index) {
                ("pred", at) => {
                    writeln!(ptx, ".reg .pred in{index}; ld.global.u32 a0, [from+{at}]; setp.ne.u32 in{index}, a0, 0;")
                }
                (_, at) => writeln!(ptx, ".reg .{ty} in{index}; ld.global.{ty} in{index}, [from+{at}];"),
            };
        }
        for (index, ty) in self.outputs.iter().map(|kind| inputs::register_type(kind)).enumerate() {
            let _ = writeln!(ptx, ".reg .{ty} out{index};");
            let _ = match (ty.as_str(), 8 * index) {
                ("pred", at) => writeln!(stores, "selp.u32 a0, 1, 0, out{index}; st.global.u32 [to+{at}], a0;"),
                (_, at) => writeln!(stores, "st.global.{ty} [to+{at}], out{index};"),
            };
        }
        format!("{ptx}{}\n{stores}ret;\n}}\n", self.code)
    }
}
