//! Walks every declaration of a file's host pass as if it held a device lambda, and prints what cannot be read.
//!
//! It takes the arguments of [`warpcc_host::standalone::preprocess`].

use std::process::ExitCode;
use warpcc_host::standalone;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).chain(["--host".into()]).collect();
    let work = move || standalone::unreadable(&arguments).unwrap_or_else(|problem| problem);
    let report = std::thread::Builder::new().stack_size(1 << 28).spawn(work).unwrap().join().unwrap();
    print!("{report}");
    if report.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
