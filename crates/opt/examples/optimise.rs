//! Turns IR text into PTX: `optimise FILE.ir LEVEL [SWITCHES [LIBDEVICE]]`. See `Debugging::parse` for the switches.

use base::Sources;
use ir::libdevice::Library;
use target::Target;
use warpcc_opt::{Debugging, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [file, level, rest @ ..] = &args[..] else { return Err("usage: FILE.ir LEVEL [SWITCHES [LIBDEVICE]]".into()) };
    let mut module = ir::text::parse(&std::fs::read_to_string(file)?)?;
    let (target, sources) = (Target { opt_level: level.parse()?, ..Target::default() }, Sources::default());
    let debug = Debugging::parse(rest.first().map_or("", String::as_str))?;
    let library = rest.get(1).map(std::fs::read).transpose()?.as_deref().map(Library::parse).transpose()?;
    let options = Options { target: &target, sources: &sources, libdevice: library.as_ref(), debug, run_jobs: None };
    warpcc_opt::optimise(&mut module, &options).map_err(|error| error.message)?;
    print!("{}", codegen::emit(&module, &target, &sources).map_err(|error| error.message)?);
    Ok(())
}
