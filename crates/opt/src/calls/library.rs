//! libdevice's functions of floating numbers. They stay calls while their callers are tidied, so that equal calls
//! become one, and no wrapper pays for their bodies.

use crate::Context;
use crate::analysis::fold::{float_bits, float_value};
use crate::editor::{Editor, Mode, sweep};
use ir::{Body, Function, Inlining, Op, Type, Value};

/// For a function from libdevice. Such a one has a result for all operands, and no effects.
pub fn is_function_of_numbers(function: &Function) -> bool {
    let signature = &function.signature;
    function.inlining == Inlining::Always
        && signature.result_type().is_float()
        && signature.argument_types().all(Type::is_float)
}

/// Computes the usual functions of constants here, as nvcc does. The device's own result may be an ulp or two away.
pub fn fold_calls(context: Context, body: &mut Body) -> bool {
    let constant = |body: &Body, call: Value| {
        let Op::Call(callee, _) = body[call].op else { return None };
        let number = |&arg: &Value| Some(float_value(body[arg].ty, body.as_const(arg)?));
        let operands: Vec<f64> = body[call].args.iter().map(number).collect::<Option<_>>()?;
        value_of(&context.module.functions[callee].name, body[call].ty, &operands)
    };
    let has_any = body.all_values().any(|value| constant(body, value).is_some());
    if has_any {
        sweep(context, body, Mode::Simplify, &mut |editor: &mut Editor, value: Value| {
            if let Some(bits) = constant(editor.body, value) {
                let result = editor.body.constant(editor.ty(value), bits);
                editor.body.replace(value, result);
            }
        });
    }
    has_any
}

fn value_of(name: &str, ty: Type, operands: &[f64]) -> Option<u64> {
    let name = name.strip_prefix("__nv_")?.strip_suffix(if ty == Type::F32 { "f" } else { "" })?;
    let result = match (name, operands) {
        ("acos", &[x]) => libm::acos(x),
        ("asin", &[x]) => libm::asin(x),
        ("atan", &[x]) => libm::atan(x),
        ("atan2", &[y, x]) => libm::atan2(y, x),
        ("cos", &[x]) => libm::cos(x),
        ("cosh", &[x]) => libm::cosh(x),
        ("exp", &[x]) => libm::exp(x),
        ("exp2", &[x]) => libm::exp2(x),
        ("log", &[x]) => libm::log(x),
        ("log10", &[x]) => libm::log10(x),
        ("pow", &[x, y]) => libm::pow(x, y),
        ("sin", &[x]) => libm::sin(x),
        ("sinh", &[x]) => libm::sinh(x),
        ("tan", &[x]) => libm::tan(x),
        ("tanh", &[x]) => libm::tanh(x),
        _ => return None,
    };
    // The ends of the range depend on the device's mode.
    let is_ordinary = |number: f64| if ty == Type::F32 { (number as f32).is_normal() } else { number.is_normal() };
    operands.iter().chain([&result]).all(|&number| is_ordinary(number)).then(|| float_bits(ty, result))
}
