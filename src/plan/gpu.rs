//! Turns the architecture flags into device passes.

use crate::cli::Gpus;
use crate::report::Reporter;
use std::collections::{BTreeMap, BTreeSet};
use target::{Arch, ArchSuffix};
use toolkit::{Assembler, parse_arch};

/// What to make from the PTX of one virtual architecture.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Codes {
    pub ptx: bool,
    pub cubins: BTreeSet<Arch>,
    /// Whether a flag names an `sm_NN`, and not only an `lto_NN`.
    pub names_cubin: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub passes: BTreeMap<Arch, Codes>,
    pub wants_lto: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Real,
    Virtual,
    Lto,
}

impl Selection {
    /// Empty if the flags name no architecture. `portable` adds, as nvcc does, plain PTX beside that of an `sm_90a`.
    pub fn read(gpus: &Gpus, assembler: &Assembler, portable: bool, report: &Reporter) -> Result<Selection, String> {
        let mut selection = Selection::default();
        let native = || native_archs(assembler, report);
        match (gpus.arch.as_deref(), gpus.code.is_empty()) {
            (Some("native"), true) => native().into_iter().for_each(|arch| selection.add(arch, Kind::Real, arch)),
            (Some(name @ ("all" | "all-major")), true) => selection.add_all(&assembler.archs, name == "all-major"),
            (Some(name), true) => selection.add_shorthand(name, portable)?,
            (Some(name), false) => selection.add_pair(name, gpus.code.iter().map(String::as_str))?,
            (None, false) => return Err("-code needs -arch=compute_NN".to_owned()),
            (None, true) => {}
        }
        for specification in &gpus.gencode {
            selection.add_gencode(specification)?;
        }
        selection.add_offload(gpus, native)?;
        Ok(selection)
    }

    pub fn with_cubin_and_ptx(arch: Arch) -> Selection {
        let codes = Codes { ptx: true, cubins: [arch].into(), names_cubin: true };
        Selection { passes: [(arch, codes)].into(), wants_lto: false }
    }

    pub fn real_archs(&self) -> BTreeSet<Arch> {
        self.passes.values().flat_map(|codes| &codes.cubins).copied().collect()
    }

    /// The value of `__CUDA_ARCH_LIST__`.
    pub fn arch_list(&self) -> String {
        let numbers: BTreeSet<u32> = self.passes.keys().map(|arch| arch.sm * 10).collect();
        numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(",")
    }

    fn add(&mut self, pass: Arch, kind: Kind, code: Arch) {
        let codes = self.passes.entry(pass).or_default();
        match kind {
            Kind::Virtual => codes.ptx = true,
            Kind::Real | Kind::Lto => drop(codes.cubins.insert(code)),
        }
        codes.names_cubin |= kind == Kind::Real;
        self.wants_lto |= kind == Kind::Lto;
    }

    fn add_shorthand(&mut self, name: &str, portable: bool) -> Result<(), String> {
        let (kind, arch) = parse(name)?;
        self.add(arch, kind, arch);
        self.add(arch, Kind::Virtual, arch);
        if portable && kind != Kind::Lto {
            self.add(Arch::plain(arch.sm), Kind::Virtual, Arch::plain(arch.sm));
        }
        Ok(())
    }

    fn add_all(&mut self, offered: &[Arch], major_only: bool) {
        let plain: Vec<Arch> = offered.iter().copied().filter(|arch| arch.suffix == ArchSuffix::None).collect();
        let is_major = |arch: &Arch| arch.sm.is_multiple_of(10) || plain.first() == Some(arch);
        for &arch in plain.iter().filter(|arch| !major_only || is_major(arch)) {
            self.add(arch, Kind::Real, arch);
        }
        if let Some(&newest) = plain.iter().rfind(|arch| is_major(arch)) {
            self.add(newest, Kind::Virtual, newest);
        }
    }

    fn add_gencode(&mut self, specification: &str) -> Result<(), String> {
        let cleaned = specification.replace(['[', ']', '"', '\'', '\\', ' '], "");
        let (mut arch, mut codes) = (None, Vec::new());
        for piece in cleaned.split(',') {
            match piece.strip_prefix("arch=") {
                Some(name) => arch = Some(name),
                None => codes.push(piece.strip_prefix("code=").unwrap_or(piece)),
            }
        }
        let arch = arch.filter(|_| !codes.is_empty());
        self.add_pair(
            arch.ok_or_else(|| format!("-gencode {specification}: expected arch=compute_NN,code=sm_NN"))?,
            codes,
        )
    }

    fn add_pair<'a>(&mut self, name: &str, codes: impl IntoIterator<Item = &'a str>) -> Result<(), String> {
        let (_, pass) = parse(name)?;
        for code_name in codes {
            let (kind, code) = parse(code_name)?;
            let fits = if kind == Kind::Virtual { code == pass } else { pass.runs_on(code) };
            if !fits {
                return Err(format!("{code_name} cannot be made from {name}"));
            }
            // A cubin from a family's PTX is the family's, however it is named.
            let is_inherited = kind != Kind::Virtual && code.suffix == ArchSuffix::None;
            self.add(pass, kind, if is_inherited { Arch { suffix: pass.suffix, ..code } } else { code });
        }
        Ok(())
    }

    fn add_offload(&mut self, gpus: &Gpus, native: impl Fn() -> Vec<Arch>) -> Result<(), String> {
        let mut archs = BTreeSet::new();
        for (is_added, name) in &gpus.offload {
            match (is_added, name.as_str()) {
                (true, "native") => archs.extend(native()),
                (true, _) => drop(archs.insert(parse(name)?.1)),
                (false, "all") => archs.clear(),
                (false, _) => drop(archs.remove(&parse(name)?.1)),
            }
        }
        for arch in archs {
            self.add(arch, Kind::Real, arch);
            let last_word = gpus.include_ptx.iter().rfind(|(_, name)| name == "all" || *name == format!("sm_{arch}"));
            if last_word.is_none_or(|&(is_included, _)| is_included) {
                self.add(arch, Kind::Virtual, arch);
            }
        }
        Ok(())
    }
}

fn parse(name: &str) -> Result<(Kind, Arch), String> {
    let kinds = [("sm_", Kind::Real), ("compute_", Kind::Virtual), ("lto_", Kind::Lto)];
    let parsed = kinds.iter().find_map(|&(prefix, kind)| Some((kind, parse_arch(name.strip_prefix(prefix)?)?)));
    parsed.ok_or_else(|| format!("'{name}' is no GPU architecture: expected a name such as sm_90 or compute_90"))
}

fn native_archs(assembler: &Assembler, report: &Reporter) -> Vec<Arch> {
    let mut archs = crate::gpus::visible();
    if archs.is_empty() {
        archs.push(assembler.version.default_arch());
        report.warning(format!("no GPU is visible for 'native', so the default sm_{} is used", archs[0]));
    }
    archs
}

#[cfg(test)]
mod tests {
    use super::*;
    use toolkit::Version;

    fn passes(line: &str) -> Result<String, String> {
        let options = crate::cli::read(&line.split(' ').map(Into::into).collect::<Vec<_>>())?;
        let assembler = Assembler::ask("/no/ptxas".as_ref(), Version(13, 0));
        let selection = Selection::read(&options.gpus, &assembler, true, &Reporter::default())?;
        let show = |(arch, codes): (&Arch, &Codes)| {
            let cubins: String = codes.cubins.iter().map(|cubin| format!(" sm_{cubin}")).collect();
            format!("{arch}:{cubins}{}", if codes.ptx { " ptx" } else { "" })
        };
        Ok(selection.passes.iter().map(show).collect::<Vec<_>>().join("; "))
    }

    #[test]
    fn flags_mean_what_they_do_to_nvcc() {
        assert_eq!(passes("-arch=sm_90a").unwrap(), "90: ptx; 90a: sm_90a ptx");
        assert_eq!(passes("-arch=compute_80 -code=sm_86,sm_89").unwrap(), "80: sm_86 sm_89");
        let two = "-gencode arch=compute_80,code=sm_80 --generate-code=arch=compute_90,code=[compute_90,sm_90]";
        assert_eq!(passes(two).unwrap(), "80: sm_80; 90: sm_90 ptx");
        let majors = "75: sm_75; 80: sm_80; 90: sm_90; 100: sm_100; 110: sm_110; 120: sm_120 ptx";
        assert_eq!(passes("-arch=all-major").unwrap(), majors);
        assert_eq!(passes("-gencode arch=compute_90,code=sm_80").unwrap_err(), "sm_80 cannot be made from compute_90");
    }

    #[test]
    fn flags_mean_what_they_do_to_clang() {
        let line =
            "--offload-arch=sm_75,sm_80 --cuda-gpu-arch=sm_90 --no-offload-arch=sm_75 --no-cuda-include-ptx=sm_80";
        assert_eq!(passes(line).unwrap(), "80: sm_80; 90: sm_90 ptx");
    }
}
