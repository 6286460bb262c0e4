//! Texture and surface instructions.

use super::{Invocation, operand_list, read_all};
use crate::abi;
use crate::call::Argument;
use crate::frame::Frame;
use crate::place::{self, Place};
use cxx::Program;
use cxx::builtins::{Geometry, Texture, TextureAction};
use ir::{Args, Asm, AsmInput, Effects, Type, Value};

/// By the values of `cudaSurfaceBoundaryMode`, and of a gather's component.
const BOUNDARY_MODES: &[&str] = &["zero", "clamp", "trap"];
const COMPONENTS: &[&str] = &["r", "g", "b", "a"];

type Arguments<'i> = std::slice::Iter<'i, Argument>;

/// `None` if the arguments do not suit the operation.
pub fn lower(f: &mut Frame, call: &Invocation, texture: Texture) -> Option<()> {
    let mut arguments = call.arguments.iter();
    if matches!(texture.action, TextureAction::ReadSurface | TextureAction::WriteSurface) {
        return surface(f, texture, arguments);
    }
    let result = arguments.nth(texture.names_stored_type.into())?;
    let fetched = fetch(f, texture, texel_type(f.p, result)?, arguments)?;
    deliver(f, result, &fetched)
}

/// The modifier, and the number of coordinates without the layer.
fn shape(geometry: Geometry, is_layered: bool) -> (String, usize) {
    let (name, coordinates) = match geometry {
        Geometry::Line => ("1d", 1),
        Geometry::Plane => ("2d", 2),
        Geometry::Volume => ("3d", 3),
        Geometry::Cubemap => ("cube", 3),
    };
    (format!("{}{name}", if is_layered { "a" } else { "" }), coordinates)
}

/// The type of a pointee's channels, and their number.
fn channels(p: &Program, pointer: &Argument) -> Option<(cxx::Type, usize)> {
    let ty = p.pointee(pointer.ty)?;
    let Some(class) = p.class_of(ty) else { return Some((ty, 1)) };
    let fields = p.classes[class].fields;
    Some((p.fields[*fields.first()?].ty, fields.len()))
}

fn texel_type(p: &Program, pointer: &Argument) -> Option<&'static str> {
    Some(match channels(p, pointer)?.0 {
        ty if p.is_floating(ty) => "f32",
        ty if abi::is_signed(p, ty) => "s32",
        _ => "u32",
    })
}

fn handle(f: &mut Frame, argument: &Argument) -> Value {
    if f.p.is_class(argument.ty) {
        f.read(place::object_at(f, argument.value, argument.ty), Type::I64)
    } else {
        argument.value
    }
}

/// Vectors have one, two or four elements.
fn pad(vector: &mut Args) {
    if vector.len() == 3 {
        vector.push(vector[2]);
    }
}

/// The layer comes last in a call and first in PTX.
fn position(arguments: &mut Arguments, coordinates: usize, is_layered: bool) -> Option<Args> {
    let count = coordinates + usize::from(is_layered);
    let mut vector: Args = arguments.take(count).map(|argument| argument.value).collect();
    (vector.len() == count).then_some(())?;
    vector.rotate_right(usize::from(is_layered));
    pad(&mut vector);
    Some(vector)
}

fn instruction(f: &mut Frame, template: String, outputs: &[Type], operands: &[Value], effects: Effects) -> Args {
    let asm = Asm { template, outputs: outputs.to_vec(), inputs: vec![AsmInput::Register; operands.len()], effects };
    f.b.asm(&mut f.unit.module, asm, operands)
}

/// The instruction for the modifier that `selector` chooses, which need not be a constant.
fn select(f: &mut Frame, selector: Value, modifiers: &[&str], emit: impl Fn(&mut Frame, &str) -> Args) -> Args {
    let blocks: Vec<_> = modifiers.iter().map(|_| f.b.new_block()).collect();
    let cases: Vec<_> = (0..).zip(blocks[..blocks.len() - 1].iter().copied()).collect();
    f.b.switch(selector, &cases, blocks[blocks.len() - 1]);
    f.join(&blocks, |f, index| emit(f, modifiers[index]))
}

/// Gives four channels, and writes whether a sparse texel is resident.
fn fetch(f: &mut Frame, texture: Texture, texel: &str, mut arguments: Arguments) -> Option<Args> {
    let Texture { action, geometry, is_layered, is_sparse, .. } = texture;
    let (shape, coordinates) = shape(geometry, is_layered);
    let mut outputs = vec![if texel == "f32" { Type::F32 } else { Type::I32 }; 4];
    outputs.extend(is_sparse.then_some(Type::I1));
    let mut operands = Args::from_slice(&[handle(f, arguments.next()?)]);
    let position = position(&mut arguments, coordinates, is_layered)?;
    let (results, first) = (format!("{}{}", operand_list(0, 4), if is_sparse { "|%4" } else { "" }), outputs.len());
    let mut tail = format!("{results}, [%{first}, {}]", operand_list(first + 1, position.len()));
    operands.extend(position);
    let opcode = match action {
        TextureAction::SampleLevel => {
            tail += &format!(", %{}", first + operands.len());
            operands.push(arguments.next()?.value);
            "tex.level"
        }
        TextureAction::SampleGradient => {
            for _ in 0..2 {
                let gradient = gradient(f, arguments.next()?, coordinates);
                tail += &format!(", {}", operand_list(first + operands.len(), gradient.len()));
                operands.extend(gradient);
            }
            "tex.grad"
        }
        _ => "tex",
    };
    let tail = format!("{shape}.v4.{texel}.{} {tail};", if action == TextureAction::Fetch { "s32" } else { "f32" });
    let emit =
        |f: &mut Frame, opcode: &str| instruction(f, format!("{opcode}.{tail}"), &outputs, &operands, Effects::READS);
    let mut fetched = match action {
        TextureAction::Gather => {
            select(f, arguments.next()?.value, COMPONENTS, |f, component| emit(f, &format!("tld4.{component}")))
        }
        _ => emit(f, opcode),
    };
    if is_sparse {
        let flag = place::object_at(f, arguments.next()?.value, cxx::Type::BOOL);
        place::store(f, flag.into(), &[fetched.pop()?]);
    }
    Some(fetched)
}

fn gradient(f: &mut Frame, argument: &Argument, length: usize) -> Args {
    let Some(ty) = f.p.pointee(argument.ty) else { return Args::from_slice(&[argument.value]) };
    let mut gradient = read_all(f, place::object_at(f, argument.value, ty), Type::F32, length);
    pad(&mut gradient);
    gradient
}

fn deliver(f: &mut Frame, result: &Argument, fetched: &[Value]) -> Option<()> {
    let (ty, count) = channels(f.p, result)?;
    let channel = |&value: &Value| f.b.resize(value, abi::stored_type(f.p, ty), false);
    let values: Args = fetched.iter().take(count).map(channel).collect();
    place::store(f, place::object_at(f, result.value, f.p.pointee(result.ty)?).into(), &values);
    Some(())
}

fn surface(f: &mut Frame, texture: Texture, mut arguments: Arguments) -> Option<()> {
    let (is_write, is_reference) = (texture.action == TextureAction::WriteSurface, texture.is_reference);
    let data = arguments.next()?;
    let size = if is_reference { Some(arguments.next()?.value) } else { None };
    let handle = handle(f, arguments.next()?);
    // The face of a cubemap counts as a layer.
    let (geometry, is_layered) = if texture.geometry == Geometry::Cubemap {
        (Geometry::Plane, true)
    } else {
        (texture.geometry, texture.is_layered)
    };
    let (shape, coordinates) = shape(geometry, is_layered);
    let position = position(&mut arguments, coordinates, is_layered)?;
    let boundary = arguments.next()?.value;
    let access = |f: &mut Frame, place: Place, size: u64| {
        let (width, count) = if size <= 8 { (size, 1) } else { (4, 4) };
        let ty = Type::int_of_size(width).unwrap_or(Type::I32);
        let form = format!("b.{shape}{}.b{}", if count == 4 { ".v4" } else { "" }, ty.bits());
        let mut operands: Args = std::iter::once(handle).chain(position.iter().copied()).collect();
        let first = if is_write { 0 } else { count };
        let address = format!("[%{first}, {}]", operand_list(first + 1, position.len()));
        let data = operand_list(if is_write { operands.len() } else { 0 }, count);
        operands.extend(if is_write { read_all(f, place, ty, count) } else { Args::new() });
        let loaded = select(f, boundary, BOUNDARY_MODES, |f, mode| match is_write {
            true => instruction(
                f,
                format!("sust.{form}.{mode} {address}, {data};"),
                &[],
                &operands,
                Effects::WRITES | Effects::VOLATILE,
            ),
            false => instruction(
                f,
                format!("suld.{form}.{mode} {data}, {address};"),
                &vec![ty; count],
                &operands,
                Effects::READS | Effects::VOLATILE,
            ),
        });
        place::store(f, place.into(), &loaded);
        Args::new()
    };
    let pointee = f.p.pointee(data.ty)?;
    let place = place::object_at(f, data.value, pointee);
    match size {
        None => drop(access(f, place, f.p.size_of(pointee))),
        // A reference's functions pass the size on as a parameter.
        Some(size) => {
            let (sizes, blocks) = ([1, 2, 4, 8, 16], [(); 5].map(|()| f.b.new_block()));
            let cases: Vec<_> = sizes.into_iter().zip(blocks).take(4).collect();
            f.b.switch(size, &cases, blocks[4]);
            f.join(&blocks, |f, index| access(f, place, sizes[index] as u64));
        }
    }
    Some(())
}
