//! Graphs as a program builds and reads them.

pub mod conditional;
pub mod executable;
pub mod memory;
pub mod object;
pub mod updatable;
pub mod update;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::error::{Error, Status, require};
use crate::machine::{Call, Machine, Table};
use crate::work::Action;

/// A node, and the `cudaGraphEdgeData` of the edge from it. That only lets a kernel start early, which none does here.
pub type Dependency = (u64, u64);

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: u64,
    pub to: u64,
    pub data: u64,
}

#[derive(Default)]
pub(crate) struct Graph {
    nodes: Vec<u64>,
    edges: Vec<Edge>,
    /// Whether a child or conditional node owns it.
    is_nested: bool,
    objects: Vec<Arc<object::Object>>,
}

struct Node {
    graph: u64,
    action: Action,
    context: Arc<Context>,
    /// The node that it is a clone of.
    original: u64,
    /// A kernel's arguments and their addresses, which stay where they are for a program that has asked for them.
    arguments: (Vec<u8>, Vec<u64>),
}

#[derive(Default)]
pub(crate) struct Graphs {
    graphs: Table<Graph>,
    nodes: Table<Node>,
    executables: Table<executable::Executable>,
    pub conditions: Table<Arc<conditional::Condition>>,
    pub changes: Table<updatable::Changes>,
    objects: Table<object::Counted>,
    memory: BTreeMap<u64, memory::Planned>,
    usage: FxHashMap<usize, memory::Usage>,
}

/// The numbers of `cudaGraphNodeType`.
pub mod kind {
    pub const KERNEL: i32 = 0;
    pub const COPY: i32 = 1;
    pub const FILL: i32 = 2;
    pub const HOST: i32 = 3;
    pub const CHILD: i32 = 4;
    pub const EMPTY: i32 = 5;
    pub const WAIT: i32 = 6;
    pub const RECORD: i32 = 7;
    pub const ALLOCATE: i32 = 10;
    pub const FREE: i32 = 11;
    pub const VALUES: i32 = 12;
    pub const CONDITIONAL: i32 = 13;
}

impl Action {
    pub fn kind(&self) -> i32 {
        match self {
            Action::Kernel(_) => kind::KERNEL,
            Action::Copy(_) => kind::COPY,
            Action::Fill(_) => kind::FILL,
            Action::Host(_) => kind::HOST,
            Action::Child(_) => kind::CHILD,
            Action::Empty | Action::ResetConditions | Action::TailLaunches => kind::EMPTY,
            Action::Wait(_) => kind::WAIT,
            Action::Record(_) => kind::RECORD,
            Action::Allocate(_) => kind::ALLOCATE,
            Action::Free(_) => kind::FREE,
            Action::Values(_) => kind::VALUES,
            Action::Conditional(_) => kind::CONDITIONAL,
        }
    }

    fn nested(&self) -> &[u64] {
        match self {
            Action::Child(graph) => std::slice::from_ref(graph),
            Action::Conditional(node) => &node.bodies,
            _ => &[],
        }
    }

    /// A graph that has such a node cannot be copied, and has one executable at a time.
    fn is_unique(&self) -> bool {
        matches!(self.kind(), kind::ALLOCATE | kind::FREE | kind::CONDITIONAL) || self.updatable().is_some()
    }

    /// The handle by which kernels may change the node.
    fn updatable(&self) -> Option<u64> {
        if let Action::Kernel(work) = self { updatable::handle(&work.configuration) } else { None }
    }
}

impl Graphs {
    fn graph(&self, graph: u64) -> Status<&Graph> {
        self.graphs.at(graph).or(Err(Error::InvalidValue))
    }

    fn graph_mut(&mut self, graph: u64) -> Status<&mut Graph> {
        self.graphs.at_mut(graph).or(Err(Error::InvalidValue))
    }

    fn node(&self, node: u64) -> Status<&Node> {
        self.nodes.at(node).or(Err(Error::InvalidValue))
    }

    fn actions(&self, graph: u64) -> Status<impl Iterator<Item = &Action>> {
        Ok(self.graph(graph)?.nodes.iter().map(|node| &self.nodes[node].action))
    }

    pub fn create(&mut self, machine: &Machine) -> u64 {
        self.graphs.add(machine, Graph::default())
    }

    pub fn remove(&mut self, graph: u64) {
        self.conditions.retain(|_, condition| condition.graph != graph);
        self.graphs.remove(&graph).into_iter().flat_map(|graph| graph.nodes).for_each(|node| self.remove_node(node));
    }

    fn remove_node(&mut self, node: u64) {
        self.nodes.remove(&node).inspect(|node| node.action.nested().iter().for_each(|&graph| self.remove(graph)));
    }

    pub fn check_dependencies(&self, graph: u64, after: &[Dependency]) -> Status {
        let mut seen = FxHashSet::default();
        let is_valid = |&(node, _): &Dependency| self.node(node).is_ok_and(|it| it.graph == graph) && seen.insert(node);
        self.graph(graph).and(require(after.iter().all(is_valid), Error::InvalidValue))
    }

    /// Only a kernel has more than one port to start an edge from, and only another may start early.
    fn check_edge_data(&self, (from, data): Dependency, to: &Action) -> Status {
        let [is_from_kernel, is_to_kernel] = [&self.node(from)?.action, to].map(|action| action.kind() == kind::KERNEL);
        let is_valid = match data.to_le_bytes() {
            [0, 0, 0, ..] => true,
            [2, 0, 0, ..] => is_from_kernel,
            [1 | 2, 0, 1, ..] => is_from_kernel && is_to_kernel,
            _ => false,
        };
        require(is_valid, Error::InvalidValue)
    }

    pub fn add_node(
        &mut self,
        machine: &Machine,
        graph: u64,
        after: &[Dependency],
        action: Action,
        context: Arc<Context>,
    ) -> Status<u64> {
        self.check_dependencies(graph, after)?;
        if let Action::Free(block) = &action {
            memory::note_free_node(self, graph, block.start)?;
        }
        let node = Node { graph, action, context, original: 0, arguments: Default::default() };
        let (to, graph) = (self.nodes.add(machine, node), self.graph_mut(graph)?);
        graph.nodes.push(to);
        graph.edges.extend(after.iter().map(|&(from, data)| Edge { from, to, data }));
        Ok(to)
    }

    fn copy(&mut self, machine: &Machine, graph: u64, is_nested: bool) -> Status<u64> {
        require(!self.actions(graph)?.any(Action::is_unique), Error::NotSupported)?;
        let (copy, Graph { nodes, edges, objects, .. }) = (self.create(machine), self.graph(graph)?);
        let (nodes, mut edges, objects, mut renamed) =
            (nodes.clone(), edges.clone(), objects.clone(), FxHashMap::default());
        for &original in &nodes {
            let (mut action, context) = self.node(original).map(|node| (node.action.clone(), node.context.clone()))?;
            if let Action::Child(child) = &mut action {
                *child = self.copy(machine, *child, true)?;
            }
            let node = Node { graph: copy, action, context, original, arguments: Default::default() };
            renamed.insert(original, self.nodes.add(machine, node));
        }
        edges.iter_mut().for_each(|edge| (edge.from, edge.to) = (renamed[&edge.from], renamed[&edge.to]));
        let nodes = nodes.iter().map(|node| renamed[node]).collect();
        self.graphs.insert(copy, Graph { nodes, edges, is_nested, objects });
        Ok(copy)
    }

    /// Nodes and edges cannot leave a graph that manages memory.
    fn allow_removal(&self, graph: u64) -> Status {
        let manages_memory = self.actions(graph)?.any(|action| matches!(action, Action::Allocate(_) | Action::Free(_)));
        require(!manages_memory, Error::NotSupported)
    }
}

pub(crate) fn with_ancestors<'a>(graphs: &Graphs, graph: u64, nodes: impl Iterator<Item = &'a u64>) -> FxHashSet<u64> {
    let mut parents = FxHashMap::<u64, Vec<u64>>::default();
    graphs
        .graph(graph)
        .iter()
        .flat_map(|it| &it.edges)
        .for_each(|edge| parents.entry(edge.to).or_default().push(edge.from));
    let (mut found, mut queue) = (FxHashSet::default(), nodes.copied().collect::<Vec<_>>());
    while let Some(node) = queue.pop() {
        found.insert(node);
        queue.extend(parents.remove(&node).unwrap_or_default());
    }
    found
}

pub fn create(call: Call, flags: u32) -> Status<u64> {
    require(flags == 0, Error::InvalidValue).map(|()| call.state().graphs.create(call.machine))
}

pub fn destroy(call: Call, graph: u64) -> Status {
    let mut state = call.state();
    require(!state.graphs.graph(graph)?.is_nested, Error::InvalidValue)?;
    require(state.captures.values().all(|capture| capture.graph != graph), Error::IllegalState)?;
    state.graphs.remove(graph);
    Ok(())
}

pub fn clone(call: Call, graph: u64) -> Status<u64> {
    call.state().graphs.copy(call.machine, graph, false)
}

pub fn find_in_clone(call: Call, original: u64, clone: u64) -> Status<u64> {
    let graphs = &call.state().graphs;
    let found = graphs.graph(clone)?.nodes.iter().find(|node| original != 0 && graphs.nodes[node].original == original);
    found.copied().ok_or(Error::InvalidValue)
}

/// The action of a child node, which owns a copy of the graph, or the graph itself if it is moved.
pub fn child(call: Call, graph: u64, moves: bool) -> Status<Action> {
    let graphs = &mut call.state().graphs;
    if !moves {
        return graphs.copy(call.machine, graph, true).map(Action::Child);
    }
    require(!std::mem::replace(&mut graphs.graph_mut(graph)?.is_nested, true), Error::InvalidValue)?;
    Ok(Action::Child(graph))
}

pub fn add(call: Call, graph: u64, after: &[Dependency], action: Action) -> Status<u64> {
    let context = call.current().unwrap_or_else(|| call.machine.primaries[call.device()].clone());
    let graphs = &mut call.state().graphs;
    after.iter().try_for_each(|&edge| graphs.check_edge_data(edge, &action))?;
    graphs.add_node(call.machine, graph, after, action, context)
}

pub fn destroy_node(call: Call, node: u64) -> Status {
    let graphs = &mut call.state().graphs;
    let graph = graphs.node(node)?.graph;
    graphs.allow_removal(graph).and(require(graphs.node(node)?.action.updatable().is_none(), Error::NotSupported))?;
    let Graph { nodes, edges, .. } = graphs.graph_mut(graph)?;
    nodes.retain(|&other| other != node);
    edges.retain(|edge| edge.from != node && edge.to != node);
    graphs.remove_node(node);
    Ok(())
}

pub fn action(call: Call, node: u64) -> Status<Action> {
    Ok(call.state().graphs.node(node)?.action.clone())
}

pub fn owner(call: Call, node: u64) -> Status<u64> {
    Ok(call.state().graphs.node(node)?.graph)
}

/// A node keeps its type, and a kernel node its attributes unless `has_attributes`.
pub fn set_action(call: Call, node: u64, mut new: Action, has_attributes: bool) -> Status {
    let graphs = &mut call.state().graphs;
    let old = &mut graphs.nodes.at_mut(node).or(Err(Error::InvalidValue))?.action;
    require(old.kind() == new.kind() && (has_attributes || !new.is_unique()), Error::InvalidValue)?;
    if !has_attributes {
        update::keep_attributes(old, &mut new);
    }
    std::mem::replace(old, new).nested().iter().for_each(|&graph| graphs.remove(graph));
    Ok(())
}

/// The address of an array of the addresses of a kernel node's arguments.
pub fn arguments(call: Call, node: u64) -> Status<u64> {
    let graphs = &mut call.state().graphs;
    let Some(Node { action: Action::Kernel(work), arguments: (bytes, addresses), .. }) = graphs.nodes.get_mut(&node)
    else {
        return Err(Error::InvalidValue);
    };
    bytes.clone_from(&work.launch.parameters);
    addresses.clear();
    addresses.extend(work.launch.kernel.parameters().iter().map(|(offset, _)| (bytes.as_ptr().addr() + offset) as u64));
    Ok(if addresses.is_empty() { 0 } else { addresses.as_ptr() as u64 })
}

pub fn nodes(call: Call, graph: u64) -> Status<Vec<u64>> {
    Ok(call.state().graphs.graph(graph)?.nodes.clone())
}

pub fn edges(call: Call, graph: u64) -> Status<Vec<Edge>> {
    Ok(call.state().graphs.graph(graph)?.edges.clone())
}

pub fn roots(call: Call, graph: u64) -> Status<Vec<u64>> {
    let dependent: FxHashSet<u64> = edges(call, graph)?.iter().map(|edge| edge.to).collect();
    Ok(nodes(call, graph)?.into_iter().filter(|node| !dependent.contains(node)).collect())
}

/// Adds or removes an edge. A cycle is noticed only when the graph is instantiated.
pub fn change_edge(call: Call, graph: u64, edge: Edge, adds: bool) -> Status {
    let graphs = &mut call.state().graphs;
    graphs.check_dependencies(graph, &[(edge.from, 0), (edge.to, 0)])?;
    graphs.check_edge_data((edge.from, edge.data), &graphs.node(edge.to)?.action)?;
    if !adds {
        graphs.allow_removal(graph)?;
    }
    let edges = &mut graphs.graph_mut(graph)?.edges;
    match (edges.iter().position(|old| (old.from, old.to) == (edge.from, edge.to)), adds) {
        (None, true) => edges.push(edge),
        (Some(at), false) => _ = edges.remove(at),
        _ => return Err(Error::InvalidValue),
    }
    Ok(())
}

/// The graph in Graphviz's language.
pub fn drawing(call: Call, graph: u64) -> Status<String> {
    let mut text = "digraph dot {\n".to_owned();
    for node in nodes(call, graph)? {
        let label = match action(call, node)? {
            Action::Kernel(work) => work.launch.kernel.name().to_owned(),
            other => {
                let names = "KERNEL MEMCPY MEMSET HOST GRAPH EMPTY EVENT_WAIT EVENT_RECORD - - \
                             MEM_ALLOC MEM_FREE MEM_OP CONDITIONAL";
                names.split(' ').nth(other.kind() as usize).unwrap_or_default().to_owned()
            }
        };
        writeln!(text, "\"{node:x}\"[label=\"{label}\"];").unwrap_or(());
    }
    edges(call, graph)?
        .iter()
        .for_each(|edge| writeln!(text, "\"{:x}\" -> \"{:x}\";", edge.from, edge.to).unwrap_or(()));
    Ok(text + "}\n")
}
