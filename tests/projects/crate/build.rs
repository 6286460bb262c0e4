fn main() {
    let libraries = format!("{}/lib", std::env::var("CUDA_HOME").unwrap());
    cc::Build::new().cuda(true).cudart("shared").files(["compute.cu", "scale.cu"]).compile("compute");
    println!("cargo::rustc-link-search={libraries}");
}
