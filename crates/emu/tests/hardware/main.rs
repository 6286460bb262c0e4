//! Holds every instruction family against the answers of a Hopper GPU (an H200): a digest of the results where the ISA defines them, and
//! the results themselves where it only bounds their error.
//!
//! After a change to forms.txt, run `cargo test -p warpcc-emu --test hardware -- --ignored` on a machine with an H100 or H200.

mod forms;
mod gpu;
mod inputs;

use std::collections::HashMap;
use std::fs;

use forms::{Form, HEADER, digest};
use inputs::Float;
use warpcc_emu::memory::Kind;
use warpcc_emu::{Device, Launch, Operation, Program};

/// For each form: the low half of its key, the length of its answer, and the answer.
const ANSWERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hardware/hopper.bin");

fn words(bytes: &[u8], size: usize) -> Vec<u64> {
    bytes.chunks(size).map(|word| word.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))).collect()
}

fn emulate(form: &Form) -> Vec<u64> {
    let (device, inputs) = (Device::new(true), form.input_values());
    let mut outputs = vec![0u64; form.threads() * form.outputs.len()];
    let scratch = device.memory.allocate(32 * form.threads() as u64, Kind::Device, "the test").unwrap().start;
    let [from, to] = [(inputs.as_ptr(), inputs.len()), (outputs.as_mut_ptr(), outputs.len())]
        .map(|(start, count)| device.memory.register(start as u64, 8 * count as u64).unwrap().start);
    let launch = Program::load(device, vec![format!("{HEADER}{}", form.kernel("form"))]).and_then(|program| {
        let (kernel, grid) = (program.kernel("form")?.unwrap(), [(form.threads() / form.block()) as u32, 1, 1]);
        let parameters = [from, to, scratch].map(u64::to_le_bytes).concat();
        Launch::new(kernel, grid, [form.block() as u32, 1, 1], parameters).run(&Operation::unordered(), &|| true)
    });
    launch.unwrap_or_else(|fault| panic!("{}\n{fault}", form.text));
    outputs
}

impl Form {
    /// The ISA does not say which NaN a result of these types is.
    fn defined_bits(&self, position: usize, bits: u64) -> u64 {
        let ty = self.outputs[position % self.outputs.len()].as_str();
        let is_open =
            matches!(ty, "f64" | "tf32") && Float::named(ty).is_some_and(|float| float.value(bits, 0).is_nan());
        if is_open { !0 } else { bits }
    }

    fn float(&self) -> Float {
        Float::named(&self.outputs[0]).expect("only floating-point results are approximate")
    }

    fn result_bytes(&self) -> usize {
        (self.float().width() * self.float().count / 8) as usize
    }

    fn answer(&self, outputs: &[u64]) -> Vec<u8> {
        let bytes = outputs.iter().enumerate().map(|(position, &bits)| self.defined_bits(position, bits).to_le_bytes());
        match self.tolerance {
            Some(_) => bytes.flat_map(|bytes| bytes.into_iter().take(self.result_bytes())).collect(),
            None => digest(bytes.flatten()).to_le_bytes().to_vec(),
        }
    }

    fn agrees(&self, position: usize, got: u64, wanted: u64) -> bool {
        let Some([relative, absolute]) = self.tolerance else {
            return self.defined_bits(position, got) == self.defined_bits(position, wanted);
        };
        (0..self.float().count).all(|index| {
            let (got, wanted) = (self.float().value(got, index), self.float().value(wanted, index));
            let is_near = wanted.is_finite() && (got - wanted).abs() <= relative * wanted.abs() + absolute;
            is_near || got == wanted || (got.is_nan() && wanted.is_nan())
        })
    }

    fn differences(&self, got: &[u64], wanted: &[u64]) -> Option<String> {
        let wrong: Vec<usize> = (0..got.len()).filter(|&at| !self.agrees(at, got[at], wanted[at])).collect();
        let inputs = self.input_values();
        let example = |&at: &usize| {
            let inputs = &inputs[at / self.outputs.len() * self.inputs.len()..][..self.inputs.len().min(4)];
            format!("\n    {inputs:x?}: result {} is {:x}, not {:x}", at % self.outputs.len(), got[at], wanted[at])
        };
        let examples: String = wrong.iter().step_by(wrong.len().div_ceil(3).max(1)).map(example).collect();
        (!wrong.is_empty()).then(|| format!("{} ({} wrong){examples}", self.text, wrong.len()))
    }
}

fn answers() -> HashMap<u32, &'static [u8]> {
    let (mut rest, mut answers) = (&include_bytes!("hopper.bin")[..], HashMap::new());
    while let Some((header, after)) = rest.split_first_chunk::<6>() {
        let (answer, after) = after.split_at(words(&header[4..], 2)[0] as usize);
        answers.insert(words(&header[..4], 4)[0] as u32, answer);
        rest = after;
    }
    answers
}

fn check(family: &str) {
    let answers = answers();
    let forms: Vec<Form> = forms::all().into_iter().filter(|form| form.family == family).collect();
    let problem = |form: &Form| match (answers.get(&(form.key() as u32)), emulate(form)) {
        (None, _) => Some(format!("{} has no recorded answer", form.text)),
        (Some(answer), got) if form.tolerance.is_some() => form.differences(&got, &words(answer, form.result_bytes())),
        (Some(answer), got) => (form.answer(&got) != *answer).then(|| format!("{} differs", form.text)),
    };
    let problems: Vec<String> = forms.iter().filter_map(problem).collect();
    assert!(!forms.is_empty() && problems.is_empty(), "{}", problems.join("\n"));
}

macro_rules! families {
    ($($family:ident)*) => {$(
        #[test]
        fn $family() {
            check(stringify!($family));
        }
    )*};
}

families!(integer bits video float approximate half compare convert memory barrier warp matrix wmma sparse wgmma fusion bulk);

/// Most machines would otherwise never run the code for the narrower units.
#[test]
fn narrower_vector_units_agree() {
    for bits in ["128", "256"] {
        let mut others = std::process::Command::new(std::env::current_exe().unwrap());
        let ran = others.args(["--skip", "narrower"]).env("WARPCC_VECTOR_BITS", bits).output().unwrap();
        assert!(ran.status.success(), "with {bits} bits: {}", String::from_utf8_lossy(&ran.stdout));
    }
}

/// Adds the answers of new forms, and shows the inputs on which the emulator differs. `GPU_RESULTS` may name a file that
/// keeps the GPU's whole output, so that later runs need no GPU.
#[test]
#[ignore = "needs a Hopper GPU"]
fn record() {
    let (answers, kept) = (answers(), std::env::var_os("GPU_RESULTS"));
    let is_new = |form: &Form| !answers.contains_key(&(form.key() as u32));
    let run = || gpu::run(&forms::all().into_iter().filter(is_new).collect::<Vec<_>>());
    let results = kept.as_ref().and_then(|path| fs::read(path).ok()).map_or_else(run, |bytes| words(&bytes, 8));
    if let Some(path) = kept {
        fs::write(path, results.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>()).unwrap();
    }
    let (mut file, mut problems, mut rest) = (Vec::new(), Vec::new(), &results[..]);
    for form in &forms::all() {
        let answer = answers.get(&(form.key() as u32)).map(|answer| answer.to_vec()).unwrap_or_else(|| {
            let wanted = rest.split_off(..form.threads() * form.outputs.len()).unwrap();
            problems.extend(form.differences(&emulate(form), wanted));
            form.answer(wanted)
        });
        file.extend([&form.key().to_le_bytes()[..4], &answer.len().to_le_bytes()[..2], &answer].concat());
    }
    fs::write(ANSWERS, file).unwrap();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
