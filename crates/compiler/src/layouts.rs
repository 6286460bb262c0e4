//! The two sides must agree on the classes that cross between them, unless `__CUDA_ARCH__` gives them different text.

use super::{Compilation, Failed, Pass};
use base::Diagnostic;
use syntax::crossing::Crossing;

/// The text explains a difference if the host's own text, analysed as the device's was, agrees with the host compiler.
pub(super) fn confirm(compilation: &Compilation, device: &mut sema::Tu, crossing: &Crossing) -> Result<(), Failed> {
    let differences = sema::layout_differences(device, crossing);
    if differences.is_empty() {
        return Ok(());
    }
    let unit = compilation.passes.preprocess(&compilation.files, Pass::Host, false);
    let tokens = unit.map_err(|problems| compilation.fail(&problems))?.tokens;
    let (outline, arena) = (compilation.outline(&tokens, device.target)?, bumpalo::Bump::new());
    let mut host = sema::Tu::new(&arena, compilation.session, &tokens, &outline, device.target);
    let unexplained =
        differences.into_iter().filter(|difference| sema::has_difference(&mut host, crossing, difference));
    let errors: Vec<Diagnostic> = unexplained
        .map(|difference| {
            difference.error.with_note(
                None,
                "__CUDA_ARCH__ does not explain it: warpcc and the host compiler read this class differently",
            )
        })
        .collect();
    if errors.is_empty() { Ok(()) } else { Err(compilation.fail(&errors)) }
}
