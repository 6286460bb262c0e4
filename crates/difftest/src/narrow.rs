//! Finds whose fault a difference is.

use crate::batch::{self, Batch, Build};
use crate::{Device, Generator, Setup, boundary, listing};
use std::collections::BTreeSet;
use std::io;

/// More passes than any generated program takes.
const ALL_PASSES: u32 = 1 << 16;

const NO_DIFFERENCE: &str = "there is no difference";

impl Setup {
    /// Says which pass first makes the seed's program go wrong. Of a program on the boundary, it gives the parts that do.
    pub fn narrow(&self, seed: u64) -> io::Result<String> {
        if self.generator == Generator::Boundary {
            return self.reduce(seed);
        }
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
        Ok(NO_DIFFERENCE.to_owned())
    }

    fn reduce(&self, seed: u64) -> io::Result<String> {
        let complaint = |program| -> io::Result<Option<String>> {
            Ok(Batch::new(self, vec![program])?.differences(Build::Level(3))?.pop().map(|(_, why)| why))
        };
        let (mut dropped, mut needed) = (BTreeSet::new(), BTreeSet::new());
        let (mut least, mut parts) = boundary::program(seed, &dropped);
        let Some(mut why) = complaint(least.clone())? else { return Ok(NO_DIFFERENCE.to_owned()) };
        let builds_alone =
            |program| Batch::without_reference(self, vec![program])?.build(Build::Level(3)).map(|ran| ran.succeeded);
        let builds = builds_alone(least.clone())?;
        while let Some(&part) = parts.iter().find(|&part| !needed.contains(part)) {
            dropped.insert(part);
            let (program, left) = boundary::program(seed, &dropped);
            // Every program is valid, so one that does not build needs no second opinion.
            let still_fails = program == least
                || if builds { complaint(program.clone())?.is_some() } else { !builds_alone(program.clone())? };
            if still_fails {
                (least, parts) = (program, left);
            } else {
                dropped.remove(&part);
                needed.insert(part);
            }
        }
        why = complaint(least.clone())?.unwrap_or(why);
        let mut files = batch::files(self.generator, &[least]);
        files.retain(|_, text| text != boundary::PRELUDE);
        Ok(format!("{why}\n{}", listing(&files)))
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
