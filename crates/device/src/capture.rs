//! The capture of streams' work into graphs, and the calls that it forbids.

use crate::context::Context;
use crate::error::{Error, Status, require};
use crate::graph::{self, Dependency};
use crate::machine::{Call, Machine, State};
use crate::stream;
use crate::work::Action;

const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;

pub(crate) struct Capture {
    pub graph: u64,
    owns_graph: bool,
    origin: u64,
    thread: u64,
    mode: u32,
    is_spoilt: bool,
    /// The last nodes of streams that were destroyed.
    abandoned: Vec<u64>,
    /// Nodes that the program has taken out of a stream's dependencies, and so need not be joined.
    excused: Vec<u64>,
}

/// A place in a capture.
#[derive(Clone)]
pub(crate) struct Member {
    capture: u64,
    /// What the next node follows. A program may hold pointers to these.
    nodes: Vec<u64>,
    edge_data: Vec<u64>,
}

pub struct Information {
    pub is_spoilt: bool,
    pub id: u64,
    pub graph: u64,
    /// They are valid until the stream is next used.
    pub nodes: *const u64,
    pub edge_data: *const u64,
    pub count: usize,
}

impl Member {
    fn dependencies(&self) -> Vec<Dependency> {
        self.nodes.iter().copied().zip(self.edge_data.iter().copied()).collect()
    }

    fn extend(&mut self, more: &[Dependency]) {
        for &(node, data) in more {
            if !self.nodes.contains(&node) {
                self.nodes.push(node);
                self.edge_data.push(data);
            }
        }
    }

    fn replace(&mut self, new: &[Dependency]) -> Vec<u64> {
        let old = std::mem::take(&mut self.nodes);
        self.edge_data.clear();
        self.extend(new);
        old
    }
}

/// Fails, and spoils them, if there are any of the chosen captures.
fn forbid(state: &mut State, error: Error, is_meant: impl Fn(&State, u64, &Capture) -> bool) -> Status {
    let meant: Vec<u64> = state.captures.iter().filter(|(id, it)| is_meant(state, **id, it)).map(|it| *it.0).collect();
    meant.iter().try_for_each(|&id| state.captures.at_mut(id).map(|capture| capture.is_spoilt = true))?;
    require(meant.is_empty(), error)
}

fn members(state: &State, id: u64) -> impl Iterator<Item = (&stream::Stream, &Member)> {
    state.streams.values().filter_map(move |it| Some((it, it.capture.as_ref().filter(|member| member.capture == id)?)))
}

/// Whether a stream is the legacy one, and so would wait for a stream of the capture.
fn is_implied(state: &State, handle: u64, id: u64) -> bool {
    let legacy = state.streams.get(&handle).filter(|stream| stream.is_legacy());
    legacy.is_some_and(|legacy| {
        members(state, id).any(|(it, _)| it.is_blocking && it.context.handle == legacy.context.handle)
    })
}

pub(crate) fn forbid_legacy(state: &mut State, handle: u64) -> Status {
    forbid(state, Error::CaptureImplicit, |state, id, _| is_implied(state, handle, id))
}

pub(crate) fn forbid_unsafe_call(call: Call) -> Status {
    let (thread, mode) = (call.thread_id(), call.thread.capture_mode.get());
    forbid(&mut call.state(), Error::CaptureUnsupported, |_, _, capture| match capture.thread == thread {
        true => mode != RELAXED && capture.mode != RELAXED,
        false => mode == GLOBAL && capture.mode == GLOBAL,
    })
}

pub(crate) fn forbid_in_context(call: Call, context: &Context) -> Status {
    let is_meant = |state: &State, id, _: &Capture| members(state, id).any(|it| it.0.context.handle == context.handle);
    forbid(&mut call.state(), Error::CaptureUnsupported, is_meant)
}

pub(crate) fn forbid_in_own_capture(call: Call, stream: u64) -> Status {
    let (handle, mut state) = (stream::resolve(call, stream)?, call.state());
    let own = state.streams.at(handle)?.capture.as_ref().map(|member| member.capture);
    forbid(&mut state, Error::CaptureUnsupported, |_, id, _| own == Some(id))
}

/// For work that no graph can hold.
pub fn forbid_in_stream(call: Call, stream: u64) -> Status {
    forbid_in_own_capture(call, stream)?;
    let handle = stream::resolve(call, stream)?;
    forbid_legacy(&mut call.state(), handle)
}

/// Fails if the capture has ended.
pub(crate) fn spoil(state: &mut State, member: &Member) -> Status {
    state.captures.at_mut(member.capture).map(|capture| capture.is_spoilt = true).or(Err(Error::InvalidValue))
}

pub(crate) fn is_capturing(call: Call, stream: u64) -> Status<bool> {
    let handle = stream::resolve(call, stream)?;
    Ok(call.state().streams.at(handle)?.capture.is_some())
}

fn intact(state: &mut State, handle: u64) -> Status<Option<(&mut Member, &mut Capture)>> {
    let Some(member) = &mut state.streams.at_mut(handle)?.capture else { return Ok(None) };
    let capture = state.captures.at_mut(member.capture)?;
    require(!capture.is_spoilt, Error::CaptureInvalidated).map(|()| Some((member, capture)))
}

pub(crate) fn member(call: Call, stream: u64) -> Status<Option<Member>> {
    let handle = stream::resolve(call, stream)?;
    Ok(intact(&mut call.state(), handle)?.map(|(member, _)| member.clone()))
}

pub(crate) fn add(machine: &Machine, state: &mut State, handle: u64, action: Action) -> Status {
    let context = state.streams.at(handle)?.context.clone();
    let (member, capture) = intact(state, handle)?.ok_or(Error::IllegalState)?;
    let (after, graph) = (member.dependencies(), capture.graph);
    let node = state.graphs.add_node(machine, graph, &after, action, context)?;
    intact(state, handle)?.map(|(member, _)| member.replace(&[(node, 0)]));
    Ok(())
}

/// Waiting for a captured event makes a stream part of the capture.
pub(crate) fn join(state: &mut State, handle: u64, event: &Member) -> Status {
    let is_spoilt = state.captures.at(event.capture).or(Err(Error::InvalidValue))?.is_spoilt;
    let stream = state.streams.at_mut(handle)?;
    if stream.is_legacy() {
        return spoil(state, event).and(Err(Error::CaptureImplicit));
    }
    let own = stream.capture.get_or_insert_with(|| event.clone());
    if own.capture != event.capture {
        let own = own.clone();
        return spoil(state, &own).and(spoil(state, event)).and(Err(Error::CaptureMerge));
    }
    own.extend(&event.dependencies());
    require(!is_spoilt, Error::CaptureInvalidated)
}

/// Without a graph, it captures into a new one.
pub fn begin(call: Call, stream: u64, mode: u32, graph: Option<u64>, after: &[Dependency]) -> Status {
    let (handle, thread, mut state) = (stream::resolve(call, stream)?, call.thread_id(), call.state());
    require(mode <= RELAXED, Error::InvalidValue)?;
    require(!state.streams.at(handle)?.is_legacy(), Error::CaptureUnsupported)?;
    require(state.streams.at(handle)?.capture.is_none(), Error::IllegalState)?;
    let (owns_graph, graph) = (graph.is_none(), graph.unwrap_or_else(|| state.graphs.create(call.machine)));
    state.graphs.check_dependencies(graph, after)?;
    let (abandoned, excused) = Default::default();
    let capture = Capture { graph, owns_graph, origin: handle, thread, mode, is_spoilt: false, abandoned, excused };
    let (nodes, edge_data) = after.iter().copied().unzip();
    let capture = state.captures.add(call.machine, capture);
    state.streams.at_mut(handle).map(|stream| stream.capture = Some(Member { capture, nodes, edge_data }))
}

fn close(state: &mut State, id: u64, keeps_graph: bool) {
    state.streams.values_mut().for_each(|stream| drop(stream.capture.take_if(|member| member.capture == id)));
    if let Some(capture) = state.captures.remove(&id).filter(|capture| capture.owns_graph && !keeps_graph) {
        state.graphs.remove(capture.graph);
    }
}

/// Comes when a stream is destroyed.
pub(crate) fn leave(state: &mut State, handle: u64) {
    let Some(member) = state.streams.get_mut(&handle).and_then(|stream| stream.capture.take()) else { return };
    match state.captures.get_mut(&member.capture) {
        Some(capture) if capture.origin != handle => capture.abandoned.extend(member.nodes),
        _ => close(state, member.capture, false),
    }
}

pub fn end(call: Call, stream: u64) -> Status<u64> {
    let (handle, thread, mut state) = (stream::resolve(call, stream)?, call.thread_id(), call.state());
    let member = state.streams.at(handle)?.capture.clone().ok_or(Error::IllegalState)?;
    let capture = state.captures.at(member.capture)?;
    if capture.origin != handle {
        return spoil(&mut state, &member).and(Err(Error::CaptureUnmatched));
    }
    let joined = graph::with_ancestors(&state.graphs, capture.graph, member.nodes.iter().chain(&capture.excused));
    let is_joined = members(&state, member.capture)
        .flat_map(|(_, member)| &member.nodes)
        .chain(&capture.abandoned)
        .all(|node| joined.contains(node));
    let outcome = require(capture.mode == RELAXED || capture.thread == thread, Error::CaptureWrongThread)
        .and(require(!capture.is_spoilt, Error::CaptureInvalidated))
        .and(require(is_joined, Error::CaptureUnjoined))
        .map(|()| capture.graph);
    close(&mut state, member.capture, outcome.is_ok());
    outcome
}

pub fn information(call: Call, stream: u64) -> Status<Option<Information>> {
    let (handle, state) = (stream::resolve(call, stream)?, call.state());
    require(!state.captures.keys().any(|&id| is_implied(&state, handle, id)), Error::CaptureImplicit)?;
    let Some(Member { capture: id, nodes, edge_data }) = &state.streams.at(handle)?.capture else { return Ok(None) };
    let &Capture { graph, is_spoilt, .. } = state.captures.at(*id)?;
    let (count, nodes, edge_data) = (nodes.len(), nodes.as_ptr(), edge_data.as_ptr());
    Ok(Some(Information { is_spoilt, id: *id, graph, nodes, edge_data, count }))
}

pub fn update_dependencies(call: Call, stream: u64, new: &[Dependency], flags: u32) -> Status {
    let (handle, mut state) = (stream::resolve(call, stream)?, call.state());
    let graph = intact(&mut state, handle)?.ok_or(Error::IllegalState)?.1.graph;
    state.graphs.check_dependencies(graph, new)?;
    let (member, capture) = intact(&mut state, handle)?.ok_or(Error::IllegalState)?;
    match flags {
        0 => member.extend(new),
        1 => capture.excused.extend(member.replace(new)),
        _ => return Err(Error::InvalidValue),
    }
    Ok(())
}

pub fn exchange_mode(call: Call, mode: u32) -> u32 {
    call.thread.capture_mode.replace(mode)
}
