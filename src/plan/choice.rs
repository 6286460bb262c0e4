//! Which toolkits a command uses. An object says only which version compiled it, and the search does the rest.

use super::objects::Contents;
use crate::report::Reporter;
use compiler::Failed;
use target::Triple;
use toolkit::ToolkitSearch;
use toolkit::{Toolkit, Version};

pub struct Choice<'a> {
    pub search: &'a ToolkitSearch,
    pub triple: &'a Triple,
    pub objects: &'a [Contents],
}

impl Choice<'_> {
    /// For a link without sources: the runtime that the objects were compiled for, if it is to be found.
    pub fn for_runtime(&self) -> Option<Toolkit> {
        let version = newest(self.objects.iter())?.1;
        let of_major = || self.usable().find(|toolkit| toolkit.version.0 == version.0);
        self.usable().find(|toolkit| toolkit.version == version).or_else(of_major)
    }

    /// The toolkit whose nvlink and device runtime suit the relocatable code. `fresh` is that of any new such code.
    pub fn for_device_link(&self, fresh: Option<Version>) -> Option<Toolkit> {
        let version = newest(self.with_modules())?.1.max(fresh.unwrap_or(Version::OLDEST));
        let linkers = || self.usable().filter(|toolkit| toolkit.nvlink.is_some());
        let is_later = |toolkit: &Toolkit| toolkit.version.0 == version.0 && toolkit.version > version;
        let nearest = || linkers().filter(is_later).min_by_key(|toolkit| toolkit.version);
        linkers().find(|toolkit| toolkit.version == version).or_else(nearest)
    }

    /// Finished device code runs on any runtime of its major version; nvlink is stricter.
    pub fn check(&self, runtime: &Toolkit, linker: &Toolkit, report: &Reporter) -> Result<(), Failed> {
        let for_runtime = newest(self.objects.iter()).filter(|(_, version)| version.0 > runtime.version.0);
        let for_linker = newest(self.with_modules()).filter(|(_, version)| *version > linker.version);
        let too_new = for_runtime.map(|it| (it, runtime)).or(for_linker.map(|it| (it, linker)));
        let Some(((object, version), toolkit)) = too_new else { return Ok(()) };
        Err(report.error(format!(
            "{} was compiled with CUDA {version}, which is newer than CUDA {} at {}; link with --cuda-path naming a \
             {version} toolkit (`warpcc toolkit install {version}` gets one), or compile it again with this one",
            object.path.display(),
            toolkit.version,
            toolkit.root.display()
        )))
    }

    /// The runtime's structures change between major versions.
    pub fn warn_of_old_objects(&self, runtime: &Toolkit, report: &Reporter) {
        let versions = self.objects.iter().filter_map(|object| Some((object.path.display(), object.version?)));
        if let Some((path, version)) = versions.into_iter().find(|(_, version)| version.0 < runtime.version.0) {
            let used = runtime.version;
            report.warning(format!("{path} was compiled with CUDA {version}, and gets the runtime of CUDA {used}"));
        }
    }

    fn usable(&self) -> impl Iterator<Item = Toolkit> {
        toolkit::candidates(self.search, self.triple).filter_map(|candidate| candidate.toolkit.ok())
    }

    fn with_modules(&self) -> impl Iterator<Item = &Contents> {
        self.objects.iter().filter(|object| object.has_device_code())
    }
}

fn newest<'a>(objects: impl Iterator<Item = &'a Contents>) -> Option<(&'a Contents, Version)> {
    objects.filter_map(|object| Some((object, object.version?))).max_by_key(|&(_, version)| version)
}
