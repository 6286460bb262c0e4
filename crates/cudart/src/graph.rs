//! Graphs made by stream capture. Their work runs in the order in which it was captured.

use crate::error::{Error, Status, require};
use crate::ffi::{Handles, Out};
use crate::stream::{self, Work};

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: Vec<Work>,
    /// Set when its capture did something that a capture must not.
    pub is_invalid: bool,
}

pub static GRAPHS: Handles<Graph> = Handles::new();
static EXECUTABLES: Handles<Vec<Work>> = Handles::new();

pub fn capture(graph: u64, work: Work) -> Status {
    GRAPHS.with(graph, |graph| {
        graph.nodes.push(work);
        require(!graph.is_invalid, Error::StreamCaptureInvalidated)
    })?
}

fn nodes(graph: u64) -> Status<Vec<Work>> {
    GRAPHS.with(graph, |graph| graph.nodes.clone()).or(Err(Error::InvalidValue))
}

api! {
    fn cudaGraphCreate(graph: Out<u64>) { graph.set(GRAPHS.add(Graph::default())) }
    fn cudaGraphClone(clone: Out<u64>, graph: u64) { clone.set(GRAPHS.add(Graph { nodes: nodes(graph)?, is_invalid: false })) }
    fn cudaGraphDestroy(graph: u64) { GRAPHS.remove(graph).map(drop).or(Err(Error::InvalidValue)) }
    fn cudaGraphGetNodes(graph: u64, handles: Out<u64>, count: &mut usize) {
        let total = nodes(graph)?.len();
        *count = if handles.is_wanted() { total.min(*count) } else { total };
        handles.set_all((1..=*count as u64).filter(|_| handles.is_wanted()).map(|index| graph << 24 | index))
    }
    fn cudaGraphInstantiate | cudaGraphInstantiateWithFlags(executable: Out<u64>, graph: u64) {
        executable.set(EXECUTABLES.add(nodes(graph)?))
    }
    fn cudaGraphExecUpdate(executable: u64, graph: u64) {
        let new = nodes(graph)?;
        EXECUTABLES.with(executable, |old| require(old.len() == new.len(), Error::GraphExecUpdateFailure).map(|()| *old = new))?
    }
    fn cudaGraphExecDestroy(executable: u64) { EXECUTABLES.remove(executable).map(drop).or(Err(Error::InvalidValue)) }
    fn cudaGraphUpload | cudaGraphUpload_ptsz(executable: u64) { EXECUTABLES.with(executable, |_| ()) }
    fn cudaGraphLaunch | cudaGraphLaunch_ptsz(executable: u64, stream: u64) {
        let nodes = EXECUTABLES.get(executable).or(Err(Error::InvalidValue))?;
        stream::submit(stream, move || nodes.iter().try_for_each(|work| stream::perform(&**work)))
    }
}
