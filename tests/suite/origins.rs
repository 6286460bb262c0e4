//! A file is whose it is by how it was found, whatever its folder is called.

use crate::support::{Folder, Outcome, Ran, Test, WARPCC, run};

pub fn tests() -> Vec<Test> {
    vec![
        Test::new("origins/unused_member_in_an_include_folder".into(), unused_member_in_an_include_folder),
        Test::new("origins/folder_named_like_the_library".into(), folder_named_like_the_library),
    ]
}

fn compile(option: &str, header: &str, kernel: &str) -> Ran {
    let folder = Folder::new();
    folder.write("c++/box.h", header);
    folder.write("main.cu", format!("#include <box.h>\n{kernel}"));
    run(folder.command(WARPCC).args(["main.cu", "-ptx", "-nocudainc", option, "c++"]))
}

fn unused_member_in_an_include_folder() -> Outcome {
    let header = "struct Box { __device__ int get() { return misspelt; } };";
    compile("-I", header, "").fails_cleanly()?.says("box.h:1:")?.says("misspelt")?;
    compile("-isystem", header, "").succeeds().map(drop)
}

fn folder_named_like_the_library() -> Outcome {
    let kernel = "__global__ void kernel(int *out) { *out = one(); }";
    compile("-isystem", "inline int one() { return 1; }", kernel).fails_cleanly()?.says("is a host function").map(drop)
}
