//! Graphs, made by stream capture or node by node. Their nodes run one after the other.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::error::{Error, Status, require};
use crate::ffi::{Dim3, Handles, In, Out};
use crate::launch::{self, Configuration};
use crate::stream::{self, HostFunction, Work};
use crate::{copy, process};

#[derive(Clone)]
pub struct Node {
    handle: u64,
    work: Work,
    after: Vec<u64>,
}

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Set when its capture did something that a capture must not.
    pub is_invalid: bool,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct KernelNode {
    stub: u64,
    grid: Dim3,
    block: Dim3,
    shared_bytes: u32,
    arguments: In<u64>,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct FillNode {
    start: u64,
    pitch: u64,
    value: u32,
    element_bytes: u32,
    width: u64,
    height: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct HostNode {
    function: Option<HostFunction>,
    data: usize,
}

pub static GRAPHS: Handles<Graph> = Handles::new();
/// Their nodes are in an order that can run.
static EXECUTABLES: Handles<Vec<Node>> = Handles::new();
/// The graph of each node.
static OWNERS: Handles<u64> = Handles::new();

fn add(graph: u64, after: Vec<u64>, work: Work) -> Status<u64> {
    require(after.iter().all(|&node| OWNERS.get(node) == Ok(graph)), Error::InvalidValue)?;
    let handle = OWNERS.add(graph);
    GRAPHS.with(graph, |graph| graph.nodes.push(Node { handle, work, after })).or(Err(Error::InvalidValue))?;
    Ok(handle)
}

/// Captured nodes keep their order, which satisfies whatever their streams and events asked for.
pub fn capture(graph: u64, work: Work) -> Status {
    let (last, is_invalid) =
        GRAPHS.with(graph, |graph| (graph.nodes.last().map(|node| node.handle), graph.is_invalid))?;
    add(graph, last.into_iter().collect(), work)?;
    require(!is_invalid, Error::StreamCaptureInvalidated)
}

fn nodes(graph: u64) -> Status<Vec<Node>> {
    GRAPHS.with(graph, |graph| graph.nodes.clone()).or(Err(Error::InvalidValue))
}

/// Fails if the dependencies form a cycle.
fn in_order(graph: u64) -> Status<Vec<Node>> {
    let (mut waiting, mut ordered, mut placed) = (nodes(graph)?, Vec::new(), FxHashSet::default());
    while !waiting.is_empty() {
        let before = ordered.len();
        ordered.extend(waiting.extract_if(.., |node| {
            node.after.iter().all(|other| placed.contains(other)) && placed.insert(node.handle)
        }));
        require(ordered.len() > before, Error::InvalidValue)?;
    }
    Ok(ordered)
}

fn sequence(nodes: Vec<Node>) -> Work {
    Arc::new(move || nodes.iter().try_for_each(|node| stream::perform(&*node.work)))
}

fn destroy(graph: u64) -> Status<Vec<Node>> {
    let nodes = GRAPHS.remove(graph).or(Err(Error::InvalidValue))?.nodes;
    nodes.iter().for_each(|node| _ = OWNERS.remove(node.handle));
    Ok(nodes)
}

/// The work that a call would give to a stream.
fn work_of(call: impl FnOnce(u64) -> Status) -> Status<Work> {
    destroy(stream::captured(call)?).map(sequence)
}

fn kernel_work(node: In<KernelNode>) -> Status<Work> {
    let KernelNode { stub, grid, block, shared_bytes, arguments } = node.get()?;
    work_of(|stream| {
        launch::launch(
            stub,
            Configuration { grid, block, shared_bytes: shared_bytes as usize, stream },
            arguments,
            false,
        )
    })
}

fn fill_work(node: In<FillNode>) -> Status<Work> {
    let FillNode { start, pitch, value, element_bytes, width, height } = node.get()?;
    let (memory, length) = (&process::device().memory, width.saturating_mul(element_bytes.into()));
    let extent = pitch.saturating_mul(height.saturating_sub(1)).saturating_add(length);
    require(
        matches!(element_bytes, 1 | 2 | 4) && matches!(memory.resolve(start, extent), Ok(Some(_))),
        Error::InvalidValue,
    )?;
    Ok(Arc::new(move || {
        let row = value.to_le_bytes()[..element_bytes as usize].repeat(width as usize);
        // SAFETY: the source is the vector, and `copy` checks the target.
        let fill = |index| unsafe { memory.copy(start + index * pitch, row.as_ptr() as u64, length) };
        (0..height).try_for_each(fill).or(Err(Error::InvalidValue))
    }))
}

fn replace(nodes: &mut [Node], handle: u64, work: Work) -> Status {
    nodes.iter_mut().find(|node| node.handle == handle).map(|node| node.work = work).ok_or(Error::InvalidValue)
}

/// Defines the calls that add a kind of node, change it in its graph, and change it in an executable graph.
macro_rules! node_kinds {
    ($($add:ident $(, $set:ident, $update:ident)? ($($name:ident: $ty:ty),*) => $work:expr;)*) => {$(
        api! {
            fn $add(node: Out<u64>, graph: u64, after: In<u64>, count: usize, $($name: $ty),*) {
                node.set(add(graph, (0..count).map(|index| after.nth(index)).collect::<Status<_>>()?, $work?)?)
            }
        }
        node_kinds!(@changes [$($set $update)?] ($($name: $ty),*) $work);
    )*};
    (@changes [] $parameters:tt $work:expr) => {};
    (@changes [$set:ident $update:ident] ($($name:ident: $ty:ty),*) $work:expr) => {
        api! {
            fn $set(node: u64, $($name: $ty),*) {
                let (work, owner) = ($work?, OWNERS.get(node).or(Err(Error::InvalidValue))?);
                GRAPHS.with(owner, |graph| replace(&mut graph.nodes, node, work))?
            }
            fn $update(executable: u64, node: u64, $($name: $ty),*) {
                let work = $work?;
                EXECUTABLES.with(executable, |nodes| replace(nodes, node, work))?
            }
        }
    };
}

node_kinds! {
    cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams
    (parameters: In<KernelNode>) => kernel_work(parameters);

    cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams
    (parameters: In<FillNode>) => fill_work(parameters);

    cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams
    (parameters: In<copy::Copy3D>) => work_of(|stream| copy::copy_3d(parameters, Some(stream)));

    cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D
    (to: u64, from: u64, bytes: usize, kind: i32) =>
        work_of(|stream| copy::copy_bytes(to, from, bytes, kind, Some(stream)));

    cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams
    (parameters: In<HostNode>) =>
        parameters.get().and_then(|host| work_of(|stream| stream::call_on_host(stream, host.function, host.data)));

    cudaGraphAddChildGraphNode(child: u64) => in_order(child).map(sequence);
    cudaGraphAddEmptyNode() => work_of(|_| Ok(()));
}

api! {
    fn cudaGraphCreate(graph: Out<u64>) { graph.set(GRAPHS.add(Graph::default())) }
    fn cudaGraphClone(clone: Out<u64>, graph: u64) {
        let (nodes, copy) = (in_order(graph)?, GRAPHS.add(Graph::default()));
        nodes.into_iter().try_for_each(|node| capture(copy, node.work)).and_then(|()| clone.set(copy))
    }
    fn cudaGraphDestroy(graph: u64) { destroy(graph).map(drop) }
    fn cudaGraphGetNodes(graph: u64, handles: Out<u64>, count: In<usize>) {
        let nodes = nodes(graph)?;
        let wanted = if handles.is_wanted() { count.get()?.min(nodes.len()) } else { 0 };
        handles.set_all(nodes[..wanted].iter().map(|node| node.handle))?;
        count.as_out().set(if handles.is_wanted() { wanted } else { nodes.len() })
    }
    fn warpcc_add_dependencies | cudaGraphAddDependencies_v2(
        graph: u64, from: In<u64>, to: In<u64>, _edge_data: u64, count: usize
    ) {
        (0..count).try_for_each(|index| {
            let (from, to) = (from.nth(index)?, to.nth(index)?);
            require(OWNERS.get(from) == Ok(graph) && OWNERS.get(to) == Ok(graph), Error::InvalidValue)?;
            GRAPHS.with(graph, |graph| {
                graph.nodes.iter_mut().filter(|node| node.handle == to).for_each(|node| node.after.push(from));
            })
        })
    }
    fn cudaGraphInstantiate | cudaGraphInstantiateWithFlags(executable: Out<u64>, graph: u64) {
        executable.set(EXECUTABLES.add(in_order(graph)?))
    }
    fn warpcc_update_graph(executable: u64, graph: u64, result: Out<i32>) {
        const TOPOLOGY_CHANGED: i32 = 2;
        let new = in_order(graph)?;
        EXECUTABLES.with(executable, |old| {
            result.set_if_wanted(if old.len() == new.len() { 0 } else { TOPOLOGY_CHANGED });
            require(old.len() == new.len(), Error::GraphExecUpdateFailure)?;
            old.iter_mut().zip(new).for_each(|(old, new)| old.work = new.work);
            Ok(())
        })?
    }
    fn cudaGraphExecDestroy(executable: u64) { EXECUTABLES.remove(executable).map(drop).or(Err(Error::InvalidValue)) }
    fn cudaGraphUpload | cudaGraphUpload_ptsz(executable: u64) { EXECUTABLES.with(executable, |_| ()) }
    fn cudaGraphLaunch | cudaGraphLaunch_ptsz(executable: u64, stream: u64) {
        stream::schedule(stream, false, sequence(EXECUTABLES.get(executable).or(Err(Error::InvalidValue))?))
    }
}
