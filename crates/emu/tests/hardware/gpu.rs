//! Runs the forms on a GPU, through NVIDIA's driver.

use std::ffi::{CString, c_char, c_void};

use crate::forms::{Form, HEADER};

/// Calls a function of the driver, which must succeed.
macro_rules! driver {
    ($library:expr, $name:ident($($value:expr => $ty:ty),*)) => {
        // SAFETY: the signatures are those of the CUDA driver API.
        unsafe {
            let function = $library.get::<unsafe extern "C" fn($($ty),*) -> i32>(stringify!($name).as_bytes()).unwrap();
            assert_eq!(function($($value),*), 0, stringify!($name));
        }
    };
}

pub fn module_text(forms: &[Form]) -> String {
    forms.iter().enumerate().fold(HEADER.to_owned(), |text, (index, form)| text + &form.kernel(&format!("k{index}")))
}

/// Returns the outputs of all the forms in turn.
pub fn run(forms: &[Form]) -> Vec<u64> {
    const BUFFER: usize = 1 << 20;
    // For a look by ptxas before the GPU is needed.
    std::env::var_os("FORMS_PTX").inspect(|path| std::fs::write(path, module_text(forms)).unwrap());
    // SAFETY: loading the driver has no preconditions.
    let cuda = unsafe { libloading::Library::new("libcuda.so.1") }.expect("recording needs NVIDIA's driver");
    let (mut context, mut module, mut buffers, mut all) = (0usize, 0usize, [0u64; 3], Vec::new());
    driver!(cuda, cuInit(0 => u32));
    driver!(cuda, cuDevicePrimaryCtxRetain(&mut context => *mut usize, 0 => i32));
    driver!(cuda, cuCtxSetCurrent(context => usize));
    let text = CString::new(module_text(forms)).unwrap();
    driver!(cuda, cuModuleLoadData(&mut module => *mut usize, text.as_ptr() => *const c_char));
    for buffer in &mut buffers {
        driver!(cuda, cuMemAlloc_v2(buffer => *mut u64, BUFFER => usize));
    }
    for (index, form) in forms.iter().enumerate() {
        let (name, mut kernel, inputs) = (CString::new(format!("k{index}")).unwrap(), 0usize, form.input_values());
        let (mut outputs, arguments) = (vec![0u64; form.threads() * form.outputs.len()], buffers.each_ref());
        driver!(cuda, cuModuleGetFunction(&mut kernel => *mut usize, module => usize, name.as_ptr() => *const c_char));
        driver!(cuda, cuMemcpyHtoD_v2(buffers[0] => u64, inputs.as_ptr() => *const u64, 8 * inputs.len() => usize));
        driver!(cuda, cuMemsetD8_v2(buffers[1] => u64, 0 => u8, BUFFER => usize));
        driver!(cuda, cuLaunchKernel(
            kernel => usize, (form.threads() / form.block()) as u32 => u32, 1 => u32, 1 => u32, form.block() as u32 => u32, 1 => u32, 1 => u32,
            0 => u32, 0 => usize, arguments.as_ptr().cast() => *const c_void, 0 => usize
        ));
        driver!(cuda, cuMemcpyDtoH_v2(outputs.as_mut_ptr() => *mut u64, buffers[1] => u64, 8 * outputs.len() => usize));
        all.extend(outputs);
    }
    all
}
