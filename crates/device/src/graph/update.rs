//! Changes to an executable graph.

use std::sync::Arc;

use super::executable::{self, Plan, Step};
use super::kind;
use crate::error::{Error, Status, require};
use crate::launch::KernelWork;
use crate::machine::Call;
use crate::transfer::Rows;
use crate::work::Action;

/// The numbers of `cudaGraphExecUpdateResult`.
#[derive(Clone, Copy)]
pub enum Refusal {
    Topology = 2,
    NodeType = 3,
    Parameters = 5,
    Attributes = 8,
}

/// With the node at fault in the new graph, or 0.
pub type Verdict = Result<(), (Refusal, u64)>;

/// The calls that set a kernel node's parameters say nothing of its cluster, or whether it is cooperative.
pub(super) fn keep_attributes(old: &Action, new: &mut Action) {
    if let (Action::Kernel(old), Action::Kernel(new)) = (old, new) {
        let KernelWork { configuration, launch, .. } = Arc::make_mut(new);
        configuration.attributes.clone_from(&old.configuration.attributes);
        launch.cooperative = old.launch.cooperative;
        launch.cluster = launch.cluster.or(old.launch.cluster.filter(|_| !configuration.attributes.is_empty()));
    }
}

/// A fill of several rows keeps its shape, a copy its direction, and a conditional node its type.
fn may_become(old: &Action, new: &Action) -> bool {
    match (old, new) {
        (Action::Fill(old), Action::Fill(new)) => old.size == new.size || (old.size[1], new.size[1]) == (1, 1),
        (Action::Copy(old), Action::Copy(new)) => {
            old.direction == new.direction || old.rows.map(Rows::is_on_device) == new.rows.map(Rows::is_on_device)
        }
        (Action::Conditional(old), Action::Conditional(new)) => old.kind == new.kind,
        _ => true,
    }
}

/// Gives the steps of `new` the handles and the states of those in `old`, if they match.
fn adopt(old: &Plan, new: &mut Plan) -> Verdict {
    if old.all.len() != new.all.len() {
        return Err((Refusal::Topology, 0));
    }
    for (old, new) in old.all.iter().zip(&mut Arc::make_mut(new).all) {
        match (&old.action, &new.action) {
            _ if old.after != new.after
                || (old.bodies.len() != new.bodies.len() && old.action.kind() == new.action.kind()) =>
            {
                return Err((Refusal::Topology, new.node));
            }
            (before, after) if before.kind() != after.kind() => return Err((Refusal::NodeType, new.node)),
            (before, after) if !may_become(before, after) => return Err((Refusal::Parameters, new.node)),
            (Action::Kernel(before), Action::Kernel(after))
                if before.launch.cooperative != after.launch.cooperative =>
            {
                return Err((Refusal::Attributes, new.node));
            }
            _ => old.bodies.iter().zip(&mut new.bodies).try_for_each(|(old, new)| adopt(old, new))?,
        }
        (new.node, new.is_enabled) = (old.node, old.is_enabled);
    }
    Ok(())
}

pub fn whole(call: Call, executable: u64, graph: u64) -> Status<Verdict> {
    let graphs = &mut call.state().graphs;
    let (mut new, old) = (executable::plan(graphs, graph)?, &mut executable::get(graphs, executable)?.plan);
    let is_fixed = [&new, &*old].iter().flat_map(|plan| &plan.all).any(|step| step.action.updatable().is_some());
    require(!is_fixed, Error::NotSupported)?;
    Ok(adopt(old, &mut new).map(|()| *old = new))
}

fn find(plan: &mut Plan, node: u64) -> Option<&mut Step> {
    let holds = |step: &Step| {
        step.node == node || step.bodies.iter().any(|it| it.every_step().iter().any(|it| it.node == node))
    };
    let at = plan.all.iter().position(holds)?;
    let step = &mut Arc::make_mut(plan).all[at];
    if step.node == node { Some(step) } else { step.bodies.iter_mut().find_map(|body| find(body, node)) }
}

fn with_step<R>(call: Call, executable: u64, node: u64, use_it: impl FnOnce(&mut Step) -> Status<R>) -> Status<R> {
    use_it(find(&mut executable::get(&mut call.state().graphs, executable)?.plan, node).ok_or(Error::InvalidValue)?)
}

/// The graph of a child node is the program's own, and is only read.
pub fn node(call: Call, executable: u64, node: u64, mut new: Action) -> Status {
    let body = new.nested().first().map(|&graph| executable::plan(&call.state().graphs, graph)).transpose()?;
    let updatable = with_step(call, executable, node, |step| {
        require(
            step.action.kind() == new.kind() && !new.is_unique() && may_become(&step.action, &new),
            Error::InvalidValue,
        )?;
        if let Some(mut body) = body {
            adopt(&step.bodies[0], &mut body).or(Err(Error::GraphUpdateFailure))?;
            step.bodies = vec![body];
        }
        keep_attributes(&step.action, &mut new);
        step.action = new;
        Ok(step.action.updatable())
    })?;
    call.state().graphs.changes.extend(updatable.map(|handle| (handle, Default::default())));
    Ok(())
}

/// Gives what the node was before. Without a value, it only asks.
pub fn enable(call: Call, executable: u64, node: u64, value: Option<bool>) -> Status<bool> {
    with_step(call, executable, node, |step| {
        require(matches!(step.action.kind(), kind::KERNEL | kind::COPY | kind::FILL), Error::InvalidValue)?;
        let new = value.unwrap_or(step.is_enabled);
        Ok(std::mem::replace(&mut step.is_enabled, new))
    })
}
