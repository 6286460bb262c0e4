//! Graphs, their edges, and the objects that they keep alive.

pub mod executable;
pub mod node;

use std::ffi::c_char;

use device::graph::{self, Dependency, Edge, conditional, memory, object};
use device::{Call, Error, Status, require};

use crate::ffi::{In, Out, text};
use crate::stream::{HostFunction, on_host};

pub fn dependencies(nodes: In<u64>, data: In<u64>, count: usize) -> Status<Vec<Dependency>> {
    (0..count).map(|at| Ok((nodes.nth(at)?, data.nth(at).unwrap_or(0)))).collect()
}

/// Gives the count of some rows, or fills arrays with as many as that says there is room for, and then with nulls.
fn list<const N: usize>(rows: Vec<[u64; N]>, columns: [Out<u64>; N], count: In<usize>) -> Status {
    if !columns[0].is_wanted() {
        return count.as_out().set(rows.len());
    }
    let room = count.get()?;
    require(room > 0 || rows.is_empty(), Error::InvalidValue)?;
    for (column, out) in columns.into_iter().enumerate().filter(|(_, out)| out.is_wanted()) {
        out.set_all(rows.iter().map(|row| row[column]).chain(std::iter::repeat(0)).take(room))?;
    }
    count.as_out().set(room.min(rows.len()))
}

fn list_nodes(nodes: Vec<u64>, out: Out<u64>, count: In<usize>) -> Status {
    list(nodes.into_iter().map(|node| [node]).collect(), [out], count)
}

/// The last column is the edges' data, which a program must not lose.
fn list_edges<const N: usize>(rows: Vec<[u64; N]>, columns: [Out<u64>; N], count: In<usize>) -> Status {
    let loses_data = columns[0].is_wanted() && !columns[N - 1].is_wanted() && rows.iter().any(|row| row[N - 1] != 0);
    require(!loses_data, Error::LossyQuery).and_then(|()| list(rows, columns, count))
}

fn edges(call: Call, graph: u64, columns: [Out<u64>; 3], count: In<usize>) -> Status {
    require(columns[0].is_wanted() == columns[1].is_wanted(), Error::InvalidValue)?;
    list_edges(graph::edges(call, graph)?.iter().map(|edge| [edge.from, edge.to, edge.data]).collect(), columns, count)
}

fn neighbours(call: Call, node: u64, are_earlier: bool, columns: [Out<u64>; 2], count: In<usize>) -> Status {
    let ends =
        |edge: Edge| if are_earlier { (edge.to, [edge.from, edge.data]) } else { (edge.from, [edge.to, edge.data]) };
    let all = graph::edges(call, graph::owner(call, node)?)?.into_iter().map(ends);
    list_edges(all.filter(|(own, _)| *own == node).map(|(_, row)| row).collect(), columns, count)
}

fn change_edges(call: Call, graph: u64, [from, to, data]: [In<u64>; 3], count: usize, adds: bool) -> Status {
    let mut edges = dependencies(from, data, count)?.into_iter().zip(to.all(count)?);
    edges.try_for_each(|((from, data), to)| graph::change_edge(call, graph, Edge { from, to, data }, adds))
}

api! { ALL, call;
    fn cudaGraphCreate | cuGraphCreate(graph: Out<u64>, flags: u32) { graph.fill(|| graph::create(call, flags)) }
    fn cudaGraphClone | cuGraphClone(clone: Out<u64>, graph: u64) { clone.fill(|| graph::clone(call, graph)) }
    fn cudaGraphDestroy | cuGraphDestroy(graph: u64) { graph::destroy(call, graph) }
    fn cudaGraphDestroyNode | cuGraphDestroyNode(node: u64) { graph::destroy_node(call, node) }
    fn cudaGraphNodeFindInClone | cuGraphNodeFindInClone(node: Out<u64>, original: u64, clone: u64) {
        node.set(graph::find_in_clone(call, original, clone)?)
    }
    fn cudaGraphNodeGetType | cuGraphNodeGetType(node: u64, kind: Out<i32>) {
        kind.set(graph::action(call, node)?.kind())
    }
    fn cudaGraphNodeGetContainingGraph | cuGraphNodeGetContainingGraph(node: u64, graph: Out<u64>) {
        graph.set(graph::owner(call, node)?)
    }
    fn cudaGraphGetNodes | cuGraphGetNodes(graph: u64, nodes: Out<u64>, count: In<usize>) {
        list_nodes(graph::nodes(call, graph)?, nodes, count)
    }
    fn cudaGraphGetRootNodes | cuGraphGetRootNodes(graph: u64, nodes: Out<u64>, count: In<usize>) {
        list_nodes(graph::roots(call, graph)?, nodes, count)
    }
    fn cudaGraphDebugDotPrint | cuGraphDebugDotPrint(graph: u64, path: *const c_char) {
        std::fs::write(text(path)?, graph::drawing(call, graph)?).or(Err(Error::OperatingSystem))
    }

    fn cudaGraphGetEdges_v1 | cuGraphGetEdges(graph: u64, from: Out<u64>, to: Out<u64>, count: In<usize>) {
        edges(call, graph, [from, to, Out::NOWHERE], count)
    }
    fn cudaGraphGetEdges_v2 @ 13000 | cuGraphGetEdges_v2 @ 12030(
        graph: u64, from: Out<u64>, to: Out<u64>, data: Out<u64>, count: In<usize>
    ) {
        edges(call, graph, [from, to, data], count)
    }
    fn cudaGraphNodeGetDependencies_v1 | cuGraphNodeGetDependencies(node: u64, nodes: Out<u64>, count: In<usize>) {
        neighbours(call, node, true, [nodes, Out::NOWHERE], count)
    }
    fn cudaGraphNodeGetDependencies_v2 @ 13000 | cuGraphNodeGetDependencies_v2 @ 12030(
        node: u64, nodes: Out<u64>, data: Out<u64>, count: In<usize>
    ) {
        neighbours(call, node, true, [nodes, data], count)
    }
    fn cudaGraphNodeGetDependentNodes_v1 | cuGraphNodeGetDependentNodes(node: u64, nodes: Out<u64>, count: In<usize>) {
        neighbours(call, node, false, [nodes, Out::NOWHERE], count)
    }
    fn cudaGraphNodeGetDependentNodes_v2 @ 13000 | cuGraphNodeGetDependentNodes_v2 @ 12030(
        node: u64, nodes: Out<u64>, data: Out<u64>, count: In<usize>
    ) {
        neighbours(call, node, false, [nodes, data], count)
    }
    fn cudaGraphAddDependencies_v1 | cuGraphAddDependencies(graph: u64, from: In<u64>, to: In<u64>, count: usize) {
        change_edges(call, graph, [from, to, In::at(0)], count, true)
    }
    fn cudaGraphAddDependencies_v2 @ 13000 | cuGraphAddDependencies_v2 @ 12030(
        graph: u64, from: In<u64>, to: In<u64>, data: In<u64>, count: usize
    ) {
        change_edges(call, graph, [from, to, data], count, true)
    }
    fn cudaGraphRemoveDependencies_v1 | cuGraphRemoveDependencies(
        graph: u64, from: In<u64>, to: In<u64>, count: usize
    ) {
        change_edges(call, graph, [from, to, In::at(0)], count, false)
    }
    fn cudaGraphRemoveDependencies_v2 @ 13000 | cuGraphRemoveDependencies_v2 @ 12030(
        graph: u64, from: In<u64>, to: In<u64>, data: In<u64>, count: usize
    ) {
        change_edges(call, graph, [from, to, data], count, false)
    }

    fn cudaGraphConditionalHandleCreate(handle: Out<u64>, graph: u64, default: u32, flags: u32) {
        handle.fill(|| conditional::create_condition(call, graph, default, flags))
    }
    fn cudaGraphConditionalHandleCreate_v2 | cuGraphConditionalHandleCreate(
        handle: Out<u64>, graph: u64, _context: u64, default: u32, flags: u32
    ) {
        handle.fill(|| conditional::create_condition(call, graph, default, flags))
    }

    fn cudaDeviceGraphMemTrim | cuDeviceGraphMemTrim(ordinal: i32) {
        call.machine.device(ordinal).map(|it| memory::trim(call, it))
    }
    fn cudaDeviceGetGraphMemAttribute | cuDeviceGetGraphMemAttribute(ordinal: i32, which: u32, value: Out<u64>) {
        value.set(memory::attribute(call, call.machine.device(ordinal)?, which as usize)?)
    }
    fn cudaDeviceSetGraphMemAttribute | cuDeviceSetGraphMemAttribute(ordinal: i32, which: u32, value: In<u64>) {
        memory::set_attribute(call, call.machine.device(ordinal)?, which as usize, value.get()?)
    }

    fn cudaUserObjectCreate | cuUserObjectCreate(
        handle: Out<u64>, data: u64, destructor: HostFunction, count: u32, flags: u32
    ) {
        handle.fill(|| object::create(call, on_host(destructor, data)?, count, flags))
    }
    fn cudaUserObjectRetain | cuUserObjectRetain(handle: u64, count: u32) { object::retain(call, handle, count) }
    fn cudaUserObjectRelease | cuUserObjectRelease(handle: u64, count: u32) { object::release(call, handle, count) }
    fn cudaGraphRetainUserObject | cuGraphRetainUserObject(graph: u64, handle: u64, count: u32, flags: u32) {
        object::retain_in_graph(call, graph, handle, count, flags)
    }
    fn cudaGraphReleaseUserObject | cuGraphReleaseUserObject(graph: u64, handle: u64, count: u32) {
        object::release_from_graph(call, graph, handle, count)
    }
}
