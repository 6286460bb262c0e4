//! The parameters of each type of node: adding one, changing it, and reading it back.

use device::graph::{self, conditional, kind, memory, updatable, update};
use device::launch::{self, Attribute};
use device::pool::Properties;
use device::transfer::{self, Side};
use device::values::{self, Step};
use device::{Action, Call, Error, Status, event, require};

use super::dependencies;
use crate::copy::{self, Driver3D, Request, Runtime3D};
use crate::ffi::{In, Out};
use crate::launch::{Arguments, prepare, shaped};
use crate::stream::{HostFunction, on_host};

/// Where the parameters of its type start in a `cudaGraphNodeParams`, and those of a copy within them.
const HEADER: u64 = 16;

#[repr(C)]
#[derive(Clone, Copy)]
struct KernelNode {
    function: u64,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    arguments: In<u64>,
    extra: In<u64>,
}

/// From CUDA 12 the driver's may name a library's kernel instead of a function.
#[repr(C)]
#[derive(Clone, Copy)]
struct DriverKernelNode {
    common: KernelNode,
    kernel: u64,
    context: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct FillNode {
    start: u64,
    pitch: usize,
    value: u32,
    element: u32,
    width: usize,
    height: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct HostNode {
    function: HostFunction,
    data: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct AllocationNode {
    properties: Properties,
    access: [u64; 2],
    size: u64,
    start: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct ChildNode {
    graph: u64,
    moves: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct ConditionalNode {
    condition: u64,
    kind: i32,
    size: u32,
    bodies: *const u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct BatchNode {
    context: u64,
    count: u32,
    steps: In<Step>,
    flags: u32,
}

fn batch(call: Call, node: BatchNode) -> Status<Action> {
    values::batch(call, node.steps.all(node.count as usize)?, node.flags)
}

fn kernel(call: Call, node: KernelNode) -> Status<Action> {
    prepare(
        call,
        node.function,
        shaped(node.grid, node.block, node.shared_bytes),
        Arguments(node.arguments, node.extra),
    )
}

fn driver_kernel(call: Call, DriverKernelNode { common, kernel: other, .. }: DriverKernelNode) -> Status<Action> {
    kernel(call, KernelNode { function: if common.function == 0 { other } else { common.function }, ..common })
}

fn copy(call: Call, request: Status<Request>) -> Status<Action> {
    request.and_then(|(sides, size, direction)| transfer::copy_node(call, sides, size, direction))
}

fn fill(call: Call, node: FillNode) -> Status<Action> {
    transfer::fill_node(
        call,
        Side::pitched(node.start, node.pitch),
        node.value,
        node.element as usize,
        [node.width, node.height, 1],
    )
}

fn host(node: HostNode) -> Status<Action> {
    on_host(node.function, node.data).map(Action::Host)
}

fn allocation(call: Call, given: In<AllocationNode>) -> Status<Action> {
    let node = given.get()?;
    let (action, start) = memory::allocation(call, node.properties, node.size)?;
    given.as_out().set(AllocationNode { start, ..node }).map(|()| action)
}

/// Reads a `cudaGraphNodeParams`, or the driver's twin. A child graph is copied if it `is_kept`.
fn any(call: Call, given: In<i32>, is_kept: bool) -> Status<Action> {
    let at = given.address() + HEADER;
    let word = || In::<u64>::at(at).get();
    match given.get()? {
        kind::KERNEL if call.is_runtime => kernel(call, In::at(at).get()?),
        kind::KERNEL => driver_kernel(call, In::at(at).get()?),
        kind::COPY if call.is_runtime => copy(call, In::<Runtime3D>::at(at + HEADER).get()?.read(call)),
        kind::COPY => copy(call, In::<Driver3D>::at(at + HEADER).get()?.read()),
        kind::FILL => fill(call, In::at(at).get()?),
        kind::HOST => host(In::at(at).get()?),
        kind::CHILD if is_kept => {
            In::<ChildNode>::at(at).get().and_then(|it| graph::child(call, it.graph, it.moves == 1))
        }
        kind::CHILD => word().map(Action::Child),
        kind::EMPTY => Ok(Action::Empty),
        kind::WAIT => event::exists(call, word()?).map(Action::Wait),
        kind::RECORD => event::exists(call, word()?).map(Action::Record),
        kind::ALLOCATE => allocation(call, In::at(at)),
        kind::FREE => memory::release(call, word()?),
        kind::CONDITIONAL => {
            let given = In::<ConditionalNode>::at(at).get()?;
            let node = conditional::node(call, given.condition, given.kind, given.size)?;
            Out::at(at)
                .set(ConditionalNode { bodies: node.bodies.as_ptr(), ..given })
                .map(|()| Action::Conditional(node))
        }
        kind::VALUES => batch(call, In::at(at).get()?),
        8 | 9 => call.machine.lacks("nodes for external semaphores"),
        _ => Err(Error::InvalidValue),
    }
}

fn add(call: Call, node: Out<u64>, graph: u64, after: [In<u64>; 2], count: usize, action: Status<Action>) -> Status {
    node.fill(|| graph::add(call, graph, &dependencies(after[0], after[1], count)?, action?))
}

/// The parameters of a node, if it has the type of the pattern.
macro_rules! of_type {
    ($call:ident, $node:ident, $pattern:pat => $value:expr) => {
        if let $pattern = graph::action($call, $node)? { Ok($value) } else { Err(Error::InvalidValue) }
    };
}

fn kernel_node(call: Call, node: u64) -> Status<KernelNode> {
    let (function, it) = of_type!(call, node, Action::Kernel(work) => (work.function, work.configuration.clone()))?;
    let (arguments, extra) = (In::at(graph::arguments(call, node)?), In::at(0));
    Ok(KernelNode { function, grid: it.grid, block: it.block, shared_bytes: it.shared_bytes as u32, arguments, extra })
}

fn attributes(call: Call, node: u64) -> Status<launch::Configuration> {
    of_type!(call, node, Action::Kernel(work) => work.configuration.clone())
}

fn add_attributes(call: Call, node: u64, more: &[Attribute]) -> Status {
    let work = of_type!(call, node, Action::Kernel(work) => work)?;
    let mut configuration = work.configuration.clone();
    configuration.attributes.extend(more);
    let action = launch::prepare(call, work.function, configuration, |_| Ok(work.launch.parameters.clone()))?;
    graph::set_action(call, node, action, true)
}

/// Defines the calls that add a type of node, change it in its graph, and change it in an executable graph.
macro_rules! node_types {
    ($call:ident; $(
        [$($add:tt)*] [$($set:tt)*] [$($update:tt)*] ($($name:ident: $ty:ty),*) => $action:expr;
    )* @ $($others:tt)*) => {
        api! { ALL, $call;
            $(
                fn $($add)* (node: Out<u64>, graph: u64, after: In<u64>, count: usize, $($name: $ty),*) {
                    add($call, node, graph, [after, In::at(0)], count, $action)
                }
                fn $($set)* (node: u64, $($name: $ty),*) { graph::set_action($call, node, $action?, false) }
                fn $($update)* (executable: u64, node: u64, $($name: $ty),*) {
                    update::node($call, executable, node, $action?)
                }
            )*
            $($others)*
        }
    };
}

node_types! { call;
    [cudaGraphAddKernelNode | cuGraphAddKernelNode] [cudaGraphKernelNodeSetParams | cuGraphKernelNodeSetParams]
    [cudaGraphExecKernelNodeSetParams | cuGraphExecKernelNodeSetParams]
    (given: In<KernelNode>) => kernel(call, given.get()?);

    [cuGraphAddKernelNode_v2 @ 12000] [cuGraphKernelNodeSetParams_v2 @ 12000]
    [cuGraphExecKernelNodeSetParams_v2 @ 12000]
    (given: In<DriverKernelNode>) => driver_kernel(call, given.get()?);

    [cudaGraphAddMemsetNode | cuGraphAddMemsetNode] [cudaGraphMemsetNodeSetParams | cuGraphMemsetNodeSetParams]
    [cudaGraphExecMemsetNodeSetParams | cuGraphExecMemsetNodeSetParams]
    (given: In<FillNode>) => fill(call, given.get()?);

    [cudaGraphAddMemcpyNode] [cudaGraphMemcpyNodeSetParams] [cudaGraphExecMemcpyNodeSetParams]
    (given: In<Runtime3D>) => copy(call, given.get()?.read(call));

    [cuGraphAddMemcpyNode] [cuGraphMemcpyNodeSetParams] [cuGraphExecMemcpyNodeSetParams]
    (given: In<Driver3D>) => copy(call, given.get()?.read());

    [cudaGraphAddMemcpyNode1D] [cudaGraphMemcpyNodeSetParams1D] [cudaGraphExecMemcpyNodeSetParams1D]
    (to: u64, from: u64, bytes: usize, direction: i32) => copy(call, copy::bytes(to, from, bytes, direction));

    [cudaGraphAddMemcpyNodeToSymbol] [cudaGraphMemcpyNodeSetParamsToSymbol] [cudaGraphExecMemcpyNodeSetParamsToSymbol]
    (symbol: u64, from: u64, bytes: usize, offset: u64, direction: i32) =>
        copy(call, copy::to_symbol(call, symbol, from, bytes, offset, direction));

    [cudaGraphAddMemcpyNodeFromSymbol] [cudaGraphMemcpyNodeSetParamsFromSymbol]
    [cudaGraphExecMemcpyNodeSetParamsFromSymbol]
    (to: u64, symbol: u64, bytes: usize, offset: u64, direction: i32) =>
        copy(call, copy::from_symbol(call, to, symbol, bytes, offset, direction));

    [cudaGraphAddHostNode | cuGraphAddHostNode] [cudaGraphHostNodeSetParams | cuGraphHostNodeSetParams]
    [cudaGraphExecHostNodeSetParams | cuGraphExecHostNodeSetParams]
    (given: In<HostNode>) => host(given.get()?);

    [cuGraphAddBatchMemOpNode] [cuGraphBatchMemOpNodeSetParams] [cuGraphExecBatchMemOpNodeSetParams]
    (given: In<BatchNode>) => batch(call, given.get()?);

    [cudaGraphAddEventRecordNode | cuGraphAddEventRecordNode]
    [cudaGraphEventRecordNodeSetEvent | cuGraphEventRecordNodeSetEvent]
    [cudaGraphExecEventRecordNodeSetEvent | cuGraphExecEventRecordNodeSetEvent]
    (event: u64) => event::exists(call, event).map(Action::Record);

    [cudaGraphAddEventWaitNode | cuGraphAddEventWaitNode]
    [cudaGraphEventWaitNodeSetEvent | cuGraphEventWaitNodeSetEvent]
    [cudaGraphExecEventWaitNodeSetEvent | cuGraphExecEventWaitNodeSetEvent]
    (event: u64) => event::exists(call, event).map(Action::Wait);

    @
    fn cudaGraphAddEmptyNode | cuGraphAddEmptyNode(node: Out<u64>, graph: u64, after: In<u64>, count: usize) {
        add(call, node, graph, [after, In::at(0)], count, Ok(Action::Empty))
    }
    fn cudaGraphAddChildGraphNode | cuGraphAddChildGraphNode(
        node: Out<u64>, graph: u64, after: In<u64>, count: usize, child: u64
    ) {
        require(child != graph, Error::InvalidValue)?;
        add(call, node, graph, [after, In::at(0)], count, graph::child(call, child, false))
    }
    fn cudaGraphExecChildGraphNodeSetParams | cuGraphExecChildGraphNodeSetParams(
        executable: u64, node: u64, child: u64
    ) {
        update::node(call, executable, node, Action::Child(child))
    }
    fn cudaGraphAddMemAllocNode | cuGraphAddMemAllocNode(
        node: Out<u64>, graph: u64, after: In<u64>, count: usize, given: In<AllocationNode>
    ) {
        add(call, node, graph, [after, In::at(0)], count, allocation(call, given))
    }
    fn cudaGraphAddMemFreeNode | cuGraphAddMemFreeNode(
        node: Out<u64>, graph: u64, after: In<u64>, count: usize, start: u64
    ) {
        add(call, node, graph, [after, In::at(0)], count, memory::release(call, start))
    }
    fn cudaGraphAddNode_v1 | cuGraphAddNode(node: Out<u64>, graph: u64, after: In<u64>, count: usize, given: In<i32>) {
        add(call, node, graph, [after, In::at(0)], count, any(call, given, true))
    }
    fn cudaGraphAddNode_v2 @ 13000 | cuGraphAddNode_v2 @ 12030(
        node: Out<u64>, graph: u64, after: In<u64>, data: In<u64>, count: usize, given: In<i32>
    ) {
        add(call, node, graph, [after, data], count, any(call, given, true))
    }
    fn cudaGraphNodeSetParams | cuGraphNodeSetParams(node: u64, given: In<i32>) {
        graph::set_action(call, node, any(call, given, true)?, false)
    }
    fn cudaGraphExecNodeSetParams | cuGraphExecNodeSetParams(executable: u64, node: u64, given: In<i32>) {
        update::node(call, executable, node, any(call, given, false)?)
    }

    fn cudaGraphKernelNodeGetParams | cuGraphKernelNodeGetParams(node: u64, out: Out<KernelNode>) {
        out.set(kernel_node(call, node)?)
    }
    fn cuGraphKernelNodeGetParams_v2 @ 12000(node: u64, out: Out<DriverKernelNode>) {
        let common = kernel_node(call, node)?;
        out.set(DriverKernelNode { common, kernel: common.function, context: call.current().map_or(0, |it| it.handle) })
    }
    fn cudaGraphMemcpyNodeGetParams(node: u64, out: Out<Runtime3D>) {
        out.set(of_type!(call, node, Action::Copy(copy) => Runtime3D::of(call, &copy)?)?)
    }
    fn cuGraphMemcpyNodeGetParams(node: u64, out: Out<Driver3D>) {
        out.set(of_type!(call, node, Action::Copy(copy) => Driver3D::of(call, &copy))?)
    }
    fn cudaGraphMemsetNodeGetParams | cuGraphMemsetNodeGetParams(node: u64, out: Out<FillNode>) {
        let fill = of_type!(call, node, Action::Fill(fill) => fill)?;
        let ((start, pitch), [width, height, _]) = (fill.start_and_pitch(), fill.size);
        let (value, element) = (fill.value, fill.element as u32);
        out.set(FillNode { start, pitch, value, element, width: width / fill.element, height })
    }
    fn cudaGraphHostNodeGetParams | cuGraphHostNodeGetParams(node: u64, out: Out<[u64; 2]>) {
        out.set(of_type!(call, node, Action::Host(host) => host.given)?)
    }
    fn cuGraphBatchMemOpNodeGetParams(node: u64, out: Out<BatchNode>) {
        let (batch, context) = (of_type!(call, node, Action::Values(batch) => batch)?, call.context()?.handle);
        out.set(BatchNode { context, count: batch.steps.len() as u32, steps: In::at(batch.steps.as_ptr() as u64), flags: 0 })
    }
    fn cudaGraphChildGraphNodeGetGraph | cuGraphChildGraphNodeGetGraph(node: u64, out: Out<u64>) {
        out.set(of_type!(call, node, Action::Child(graph) => graph)?)
    }
    fn cudaGraphEventRecordNodeGetEvent | cuGraphEventRecordNodeGetEvent(node: u64, out: Out<u64>) {
        out.set(of_type!(call, node, Action::Record(event) => event)?)
    }
    fn cudaGraphEventWaitNodeGetEvent | cuGraphEventWaitNodeGetEvent(node: u64, out: Out<u64>) {
        out.set(of_type!(call, node, Action::Wait(event) => event)?)
    }
    fn cudaGraphMemAllocNodeGetParams | cuGraphMemAllocNodeGetParams(node: u64, out: Out<AllocationNode>) {
        let block = of_type!(call, node, Action::Allocate(block) => block)?;
        let properties = Properties::of_device(call.device());
        out.set(AllocationNode { properties, access: [0; 2], size: block.size, start: block.start })
    }
    fn cudaGraphMemFreeNodeGetParams | cuGraphMemFreeNodeGetParams(node: u64, out: Out<u64>) {
        out.set(of_type!(call, node, Action::Free(block) => block.start)?)
    }
    fn cudaGraphKernelNodeGetAttribute | cuGraphKernelNodeGetAttribute(node: u64, id: u32, value: Out<[u32; 16]>) {
        Attribute::check_for_node(id, false)?;
        value.set(attributes(call, node)?.attribute(id))
    }
    fn cudaGraphKernelNodeSetAttribute | cuGraphKernelNodeSetAttribute(node: u64, id: u32, value: In<[u32; 16]>) {
        Attribute::check_for_node(id, true)?;
        let mut attribute = Attribute::new(id, value.get()?);
        if updatable::assign_handle(call, &mut attribute) {
            value.as_out().set(attribute.value)?;
        }
        add_attributes(call, node, &[attribute])
    }
    fn cudaGraphKernelNodeCopyAttributes | cuGraphKernelNodeCopyAttributes(to: u64, from: u64) {
        add_attributes(call, to, &attributes(call, from)?.attributes)
    }
}
