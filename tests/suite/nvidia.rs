//! Holds warpcc against the nvcc of each release: its fatbins, and the flags that its help lists.

use crate::support::{Folder, Outcome, Ran, Test, WARPCC, downloaded, ensure, run};
use libtest_mimic::Failed;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

/// No registry has the nvcc and fatbinary of 12.3: conda-forge and Debian lack the release, and PyPI has only its ptxas.
const RELEASES: [&str; 15] = [
    "11.8", "12.0", "12.1", "12.2", "12.4", "12.5", "12.6", "12.8", "12.9", "13.0", "13.1", "13.2", "13.3", "13.4",
    "13.5",
];

/// The releases that only Debian has, and their suites.
const DEBIAN_SUITES: [(&str, &str); 2] = [("11.8", "bookworm"), ("12.5", "experimental")];

/// They are in `non-free`, which is read from the system's mirror into private lists.
const FROM_DEBIAN: &str = r#"
    mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' | grep -Em1 '^[a-z]+ .*/debian/?$')
    mkdir -p lists/partial; echo "deb ${mirror#* } $suite non-free" >sources.list
    set -- -oDir::Etc::sourcelist="$PWD/sources.list" -oDir::Etc::sourceparts=none -oDir::State::lists="$PWD/lists" -oDir::Cache="$PWD"
    apt-get "$@" update; apt-get "$@" download "nvidia-cuda-toolkit=$version*"; dpkg-deb -x ./*.deb tree
    mv tree/usr/lib/nvidia-cuda-toolkit/bin/nvcc tree/usr/bin; cd tree/usr/bin"#;

const FLAG_SETS: &[&str] = &[
    "-rdc=true",
    "-ewp",
    "-G",
    "-G -dopt=on",
    "-lineinfo -maxrregcount=32 -Xptxas -O2 -fmad=false -w -res-usage -Werror all-warnings -e k",
    "-no-compress -Xfatbin -compress-all",
    "-Xfatbin -compress-all,-ident=name,-cmdline,-O1",
    "-Xfatbin -g",
    "-dlink",
    "-dlink -G",
];
const DEBUG_FLAG_SETS: &[&str] = &["-G", "-G -rdc=true", "-G -lineinfo", "-G -dopt=on", "-lineinfo"];
const NEWER_FLAG_SETS: &[(&str, &str)] = &[
    ("12.6", "-compress-mode=size"),
    ("12.6", "-compress-mode=speed"),
    ("12.6", "-Xfatbin -compress-mode=balance"),
    ("12.9", "-split-compile=2 -device-stack-protector=true -Ofc=min"),
    ("13.0", "-dlink -r"),
];

fn debian_suite(release: &str) -> Option<&'static str> {
    DEBIAN_SUITES.into_iter().find_map(|(known, suite)| (known == release).then_some(suite))
}

pub fn tests() -> Vec<Test> {
    let mut all = Vec::new();
    for release in RELEASES {
        let tools: &[&str] = match &release[..2] {
            _ if debian_suite(release).is_some() => &["apt-get"],
            "12" => &["micromamba"],
            _ => &[],
        };
        let checks =
            [("fatbins_match", fatbins_match as fn(&Release) -> Outcome), ("every_flag_is_known", every_flag_is_known)];
        for (name, check) in checks {
            all.push(Test {
                tools,
                ..Test::new(format!("nvidia/{name}_{release}"), move || check(&Release::get(release)))
            });
        }
    }
    all
}

struct Release {
    version: &'static str,
    tools: PathBuf,
    folder: Folder,
}

impl Release {
    fn get(version: &'static str) -> Release {
        let fetch = match &version[..2] {
            _ if let Some(suite) = debian_suite(version) => format!("suite={suite} version={version}{FROM_DEBIAN}"),
            "12" => {
                format!("micromamba create -qy -p ./env -c conda-forge --no-deps cuda-nvcc-tools={version}; cd env/bin")
            }
            _ => format!(
                "python3 -m pip install -q --no-deps --target . 'nvidia-cuda-nvcc=={version}.*'; cd nvidia/cu13/bin"
            ),
        };
        let tools =
            downloaded(&format!("nvcc-{version}"), &format!("{fetch}; cp nvcc ptxas nvlink fatbinary \"$RESULT\""));
        Release { version, tools, folder: Folder::new() }
    }

    fn nvcc(&self, line: &str) -> Result<Ran, Failed> {
        let path = format!("{}:/usr/bin", self.tools.display());
        run(self.folder.command(self.tools.join("nvcc")).args(line.split(' ')).env("PATH", path)).succeeds()
    }

    /// The toolkit has this release's tools and version, and nothing else.
    fn warpcc(&self, line: &str) -> Result<Ran, Failed> {
        let (major, minor) = self.version.split_once('.').unwrap();
        self.folder.write("kit/include/cuda.h", format!("#define CUDA_VERSION {major}0{minor}0\n"));
        let _ = std::os::unix::fs::symlink(&self.tools, self.folder.path("kit/bin"));
        self.folder.warpcc(&format!("--cuda-path=kit -nocudainc -nocudalib {line}")).succeeds()
    }

    /// Both compilers get the same PTX.
    fn compare(&self, target: &str, flags: &str) -> Outcome {
        let (major, minor) = self.version.split_once('.').map(|(a, b)| (a, b.parse::<u32>().unwrap())).unwrap();
        let isa = match major {
            "11" => "7.8".to_owned(),
            "12" => format!("8.{}", minor - u32::from(minor >= 6)),
            _ => format!("9.{minor}"),
        };
        let ptx = format!(".version {isa}\n.target sm_{target}\n.address_size 64\n.visible .entry k() {{ ret; }}\n");
        self.folder.write("k.ptx", ptx);
        let input = if flags.contains("-dlink") { "k.o -cudadevrt none" } else { "k.ptx" };
        if input != "k.ptx" {
            self.warpcc(&format!("-arch=sm_{target} -dc k.ptx"))?;
        }
        self.nvcc(&format!("{input} -fatbin -o theirs {flags}"))?;
        self.warpcc(&format!("{input} -fatbin -o ours {flags}"))?;
        self.has_same_headers(flags)
    }

    /// nvcc's own steps from PTX to a fatbin, run on warpcc's PTX for a source. So its ptxas reads warpcc's DWARF too.
    fn compare_source(&self, flags: &str) -> Outcome {
        let source = "struct S { int a : 3; };\n__attribute__((device)) S s;\n\
                      __attribute__((device, always_inline)) inline void f(int a) { s.a = a; }\n\
                      __attribute__((global)) void k(int a) { f(a); }\n";
        self.folder.write("k.cu", source);
        self.warpcc(&format!("k.cu -fatbin -o ours {flags}"))?;
        self.warpcc(&format!("k.cu -ptx -o k.ptx {flags}"))?;
        let plan = self.nvcc(&format!("--dryrun --keep k.cu -fatbin -o theirs {flags}"))?.stderr;
        let is_wanted = |step: &&str| step.starts_with("ptxas ") || step.starts_with("fatbinary ");
        for step in plan.lines().filter_map(|line| line.strip_prefix("#$ ")).filter(is_wanted) {
            let words = shlex::split(step).ok_or("nvcc's step has another form")?;
            run(self.folder.command(self.tools.join(&words[0])).args(&words[1..])).succeeds()?;
        }
        self.has_same_headers(flags)
    }

    fn has_same_headers(&self, flags: &str) -> Outcome {
        let (theirs, ours) = (self.headers("theirs"), self.headers("ours"));
        ensure(!theirs.is_empty() && theirs == ours, format!("{flags}\nnvcc {theirs:#?}\nwarpcc {ours:#?}"))
    }

    /// Each entry's kind, architecture, versions, flags, name and record. Releases differ in where they pad.
    fn headers(&self, file: &str) -> BTreeSet<String> {
        let bytes = fs::read(self.folder.path(file)).unwrap();
        let (mut rest, mut headers) = (&bytes[16..], BTreeSet::new());
        while !rest.is_empty() {
            let word = |at: usize| u32::from_le_bytes(rest[at..at + 4].try_into().unwrap()) as usize;
            let name = String::from_utf8_lossy(&rest[word(32)..][..word(36)]);
            let record = match (rest[0], word(20)) {
                (_, 0) => String::new(),
                (1, at) => String::from_utf8_lossy(&rest[word(at)..][..word(at + 4)]).into_owned(),
                (_, at) => format!("{:x?}", &rest[word(at)..][..=word(at + 4)]),
            };
            let kind = if rest[0] == 1 { "ptx" } else { "elf" };
            let suffix = ["", "a", "f"][word(40) >> 20 & 3];
            let (numbers, record) = ([0, 24, 40, 44, 48, 52].map(word), Vec::from_iter(record.split_whitespace()));
            headers.insert(format!("kind={kind},sm={}{suffix} {numbers:x?} {name:?} {}", word(28), record.join(" ")));
            rest = &rest[word(4) + word(8)..];
        }
        headers
    }

    fn targets(&self) -> Result<BTreeSet<String>, Failed> {
        let help = self.nvcc("--help")?.stdout;
        Ok(help
            .split('\'')
            .filter_map(|word| word.strip_prefix("sm_"))
            .filter(|it| it.len() < 5)
            .map(String::from)
            .collect())
    }
}

fn fatbins_match(release: &Release) -> Outcome {
    let targets = release.targets()?;
    let (plain, suffixed): (Vec<_>, Vec<_>) = targets.iter().partition(|target| target.parse::<u32>().is_ok());
    let oldest = plain.iter().min_by_key(|target| target.parse::<u32>().ok()).ok_or("no targets are listed")?;
    let codes: String = plain.iter().map(|target| format!(",sm_{target}")).collect();
    release.compare(oldest, &format!("-gencode arch=compute_{oldest},code=[compute_{oldest}{codes}]"))?;
    for target in &suffixed {
        release.compare(target, &format!("-gencode arch=compute_{target},code=[compute_{target},sm_{target}]"))?;
    }
    if targets.contains("100f") {
        release.compare("100f", "-gencode arch=compute_100f,code=[sm_100,sm_103,sm_100a]")?;
        release.compare("100", "-gencode arch=compute_100,code=sm_100f -lineinfo")?;
    }
    let newer = NEWER_FLAG_SETS.iter().filter(|(since, _)| release.version >= *since).map(|(_, flags)| flags);
    FLAG_SETS.iter().chain(newer).try_for_each(|flags| release.compare("80", &format!("-arch=sm_80 {flags}")))?;
    DEBUG_FLAG_SETS.iter().try_for_each(|flags| release.compare_source(&format!("-arch=sm_80 {flags}")))?;
    release.folder.write("k.cu", "");
    let shorthands = ["90a", "120f"].into_iter().filter(|it| targets.contains(*it));
    for name in shorthands.flat_map(|it| [format!("sm_{it}"), format!("compute_{it}")]).chain(["all-major".into()]) {
        let plan = release.nvcc(&format!("--dryrun -fatbin k.cu -arch={name}"))?.stderr;
        let theirs: BTreeSet<_> = plan.split("--image3=").skip(1).filter_map(|it| it.split(",file").next()).collect();
        release.warpcc(&format!("-fatbin k.cu -arch={name} -o ours"))?;
        let headers = release.headers("ours");
        let ours: BTreeSet<_> = headers.iter().filter_map(|header| header.split(' ').next()).collect();
        ensure(theirs == ours, format!("-arch={name}\nnvcc {theirs:?}\nwarpcc {ours:?}"))?;
    }
    Ok(())
}

/// warpcc's help has a row for each flag that it implements, accepts with no effect or refuses.
fn every_flag_is_known(release: &Release) -> Outcome {
    let (theirs, ours) = (release.nvcc("--help")?.stdout, release.folder.warpcc("--help").succeeds()?.stdout);
    let rows = ours.lines().filter_map(|line| line.strip_prefix("  -")).map(|row| format!("-{row}"));
    let rows: Vec<_> = rows.map(|row| row.split("  ").next().unwrap().to_owned()).collect();
    let known: BTreeSet<_> = rows.iter().flat_map(|row| row.split([' ', ',', '['])).collect();
    let entries: Vec<_> = theirs.split("\n--").skip(1).collect();
    ensure(entries.len() > 100, "nvcc's help has another form")?;
    for entry in entries {
        let heading = entry.lines().next().unwrap();
        let long = format!("--{}", heading.split(' ').next().unwrap());
        let short =
            heading.rsplit_once('(').and_then(|(_, rest)| rest.split(')').next()).filter(|it| it.starts_with('-'));
        for name in short.into_iter().chain([&*long]) {
            ensure(known.contains(name), format!("warpcc does not know {name}"))?;
        }
        let allowed = entry.split_once("Allowed values for this option:").map_or("", |(_, rest)| rest);
        let values = allowed.split("Default").next().unwrap().split('\'').skip(1).step_by(2);
        for value in values.filter(|value| !value.contains('_')) {
            let is_known = |ran: &Ran| ran.code == Some(0) || ran.stderr.contains(&format!("{long} is not supported"));
            run(release.folder.command(WARPCC).args([&long, value, "--version"]))
                .check(is_known, "an unknown value")?;
        }
    }
    Ok(())
}
