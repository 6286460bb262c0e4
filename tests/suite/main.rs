//! Every test that runs the `warpcc` command. One binary, since each further one is another link.

mod build_systems;
mod caches;
mod cases;
mod cpu_run;
mod data_models;
mod debugging;
mod demangling;
mod detection;
mod device_library;
mod differential;
mod driver;
mod flags;
mod fuzz;
mod headers;
mod host_side;
mod hosts;
mod in_process;
mod install;
mod jobs;
mod limits;
mod link_time;
mod linking;
mod matrix;
mod messages;
mod microsoft;
mod mistakes;
mod nvidia;
mod nvrtc;
mod origins;
mod points;
mod properties;
mod pruning;
mod rebuilds;
mod robustness;
mod support;
mod verdicts;
mod warnings;
mod windows;
mod wine;

use libtest_mimic::{Arguments, Trial};
use std::process::ExitCode;

fn main() -> ExitCode {
    let tests = [
        cases::tests(),
        cpu_run::tests(),
        data_models::tests(),
        debugging::tests(),
        demangling::tests(),
        detection::tests(),
        device_library::tests(),
        headers::tests(),
        host_side::tests(),
        hosts::tests(),
        limits::tests(),
        matrix::tests(),
        messages::tests(),
        microsoft::tests(),
        mistakes::tests(),
        origins::tests(),
        points::tests(),
        pruning::tests(),
        driver::tests(),
        build_systems::tests(),
        caches::tests(),
        rebuilds::tests(),
        flags::tests(),
        warnings::tests(),
        install::tests(),
        jobs::tests(),
        link_time::tests(),
        linking::tests(),
        nvidia::tests(),
        nvrtc::tests(),
        robustness::tests(),
        fuzz::tests(),
        properties::tests(),
        differential::tests(),
        windows::tests(),
    ];
    let trials: Vec<Trial> = tests.into_iter().flatten().map(verdicts::trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
