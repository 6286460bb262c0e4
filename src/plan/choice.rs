//! Which toolkit a command uses.

use super::objects::Contents;
use crate::cli::{Options, ToolkitSearch};
use crate::compile::Failed;
use crate::report::Reporter;
use crate::toolkit::{self, Toolkit};
use crate::triple::Triple;

/// The toolkit that compiled the objects of a link, if it is still to be found, and otherwise the usual one.
pub fn toolkit(options: &Options, triple: &Triple, objects: &[Contents], has_cuda_source: bool) -> Option<Toolkit> {
    let search = &options.toolkit;
    let newest = newest(objects).filter(|_| search.path.is_none() && !has_cuda_source);
    let original = newest.and_then(|object| {
        let is_same = |toolkit: &Toolkit| Some(toolkit.version) == object.version;
        let recorded =
            object.toolkit_root.iter().filter_map(|root| Toolkit::at(root, &ToolkitSearch::default(), triple).ok());
        let others = toolkit::candidates(search, triple).filter_map(|candidate| candidate.toolkit.ok());
        recorded.chain(others).find(is_same)
    });
    original.or_else(|| toolkit::find(search, triple))
}

pub fn check_objects(toolkit: &Toolkit, objects: &[Contents], report: &Reporter) -> Result<(), Failed> {
    let Some((object, version)) = newest(objects).and_then(|object| Some((object, object.version?))) else {
        return Ok(());
    };
    // Finished device code runs on any runtime of its major version; nvlink is stricter.
    if version.0 > toolkit.version.0 || (version > toolkit.version && !object.modules.is_empty()) {
        return Err(report.error(format!(
            "{} was compiled with CUDA {version}, which is newer than CUDA {} at {}; link with --cuda-path naming a \
             {version} toolkit (`warpcc toolkit install {version}` gets one), or compile it again with this one",
            object.path.display(),
            toolkit.version,
            toolkit.root.display()
        )));
    }
    Ok(())
}

fn newest(objects: &[Contents]) -> Option<&Contents> {
    objects
        .iter()
        .filter(|object| object.version.is_some())
        .max_by_key(|object| (object.version, object.toolkit_root.is_some()))
}
