//! Finds whose fault a difference is.

use crate::batch::{Batch, Build};
use crate::{Device, Setup};
use std::io;

/// More passes than any generated program takes.
const ALL_PASSES: u32 = 1 << 16;

impl Setup {
    /// Says which pass first makes the seed's program go wrong.
    pub fn narrow(&self, seed: u64) -> io::Result<String> {
        let batch = Batch::new(self, self.programs(seed..seed + 1)?)?;
        for build in self.builds() {
            let built = batch.build(build)?.succeeded;
            if built && batch.is_right_on(self.device)? {
                continue;
            }
            return Ok(match build {
                _ if built && self.device == Device::Gpu && batch.is_right_on(Device::Cpu)? => {
                    let plain = batch.build(Build::PlainPtxas(&build))?.succeeded && batch.is_right_on(Device::Gpu)?;
                    let plain = if plain { "right" } else { "still wrong" };
                    format!(
                        "ptxas: the PTX from {build} is right on the CPU, and with -Xptxas -O0 it is {plain} on the GPU"
                    )
                }
                Build::Nvcc(_) if built => "nvcc: only its PTX is wrong".to_owned(),
                Build::Nvcc(_) => "nvcc: it does not build this program".to_owned(),
                Build::Level(3) => first_wrong_pass(&batch)?,
                _ => format!("the front end or the back end: it goes wrong only with {build}"),
            });
        }
        Ok("there is no difference".to_owned())
    }
}

fn first_wrong_pass(batch: &Batch) -> io::Result<String> {
    let is_right =
        |passes| Ok::<_, io::Error>(batch.build(Build::Passes(passes))?.succeeded && batch.is_right_on(Device::Cpu)?);
    let (mut good, mut bad) = (0, ALL_PASSES);
    if !is_right(good)? {
        return Ok("the front end or the back end: it goes wrong with no optional pass at all".to_owned());
    }
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        *(if is_right(middle)? { &mut good } else { &mut bad }) = middle;
    }
    let named = batch.build(Build::Passes(bad))?.stderr;
    Ok(format!("{}\n{} is right and {} is wrong", named.trim_end(), Build::Passes(good), Build::Passes(bad)))
}
