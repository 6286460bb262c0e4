//! Prints a preprocessed file. It takes the arguments of [`warpcc_host::standalone::preprocess`].

use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let unit = warpcc_host::standalone::preprocess(&arguments, &|_| true)?;
    let text = syntax::preprocess::preprocessed_text(&unit.session, &unit.preprocessed, unit.target.dialect);
    Ok(std::io::stdout().write_all(&text)?)
}
