//! Streams: what each piece of work has to follow, and what the host waits for.

use std::sync::Arc;

use crate::capture::{self, Member};
use crate::context::Context;
use crate::error::{Error, Status, require};
use crate::launch::Attribute;
use crate::machine::{Call, Machine, State};
use crate::schedule::{self, Job, Point, Setting};
use crate::work::Action;

pub const LEGACY: u64 = 1;
pub const PER_THREAD: u64 = 2;
const NON_BLOCKING: u32 = 1;
/// The least and the greatest.
pub const PRIORITIES: [i32; 2] = [0, -5];
const PRIORITY_ATTRIBUTE: u32 = 8;
const ATTRIBUTES: [u32; 5] = [1, 3, PRIORITY_ATTRIBUTE, 9, 10];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Legacy,
    PerThread(u64),
    Created,
    /// Its work may not be over, or not yet waited for.
    Destroyed,
}

pub(crate) struct Stream {
    pub context: Arc<Context>,
    role: Role,
    pub is_blocking: bool,
    /// As in "from stream 2".
    name: Arc<str>,
    attributes: Vec<Attribute>,
    end: Point,
    pub capture: Option<Member>,
}

impl Stream {
    fn new(context: Arc<Context>, role: Role, name: &str) -> Stream {
        let (name, attributes) = (name.into(), Vec::new());
        Stream { context, role, is_blocking: true, name, attributes, end: Point::passed(), capture: None }
    }

    pub fn is_legacy(&self) -> bool {
        self.role == Role::Legacy
    }

    fn follows(&self, other: &Stream) -> bool {
        self.context.handle == other.context.handle
            && ((self.is_legacy() && other.is_blocking) || (self.is_blocking && other.is_legacy()))
    }
}

/// The handle under which the stream that a call means is kept.
pub(crate) fn resolve(call: Call, handle: u64) -> Status<u64> {
    if handle > PER_THREAD {
        let context =
            call.state().streams.at(handle).ok().filter(|it| it.role != Role::Destroyed).map(|it| it.context.clone());
        return context.ok_or(Error::InvalidHandle)?.usable().map(|()| handle);
    }
    let (role, name) = match handle == PER_THREAD || (handle == 0 && call.per_thread) {
        true => (Role::PerThread(call.thread_id()), "a per-thread default stream"),
        false => (Role::Legacy, "the default stream"),
    };
    let (context, streams) = (call.context()?, &mut call.state().streams);
    let found = streams.iter().find(|(_, it)| it.role == role && it.context.handle == context.handle);
    Ok(found.map(|(&handle, _)| handle).unwrap_or_else(|| streams.add(call.machine, Stream::new(context, role, name))))
}

fn with<R>(call: Call, handle: u64, use_it: impl FnOnce(&mut Stream) -> R) -> Status<R> {
    let handle = resolve(call, handle)?;
    call.state().streams.at_mut(handle).map(use_it)
}

pub fn context(call: Call, stream: u64) -> Status<Arc<Context>> {
    with(call, stream, |stream| stream.context.clone())
}

pub fn create(call: Call, flags: u32, priority: i32) -> Status<u64> {
    let context = call.context()?;
    require(flags <= NON_BLOCKING, Error::InvalidValue)?;
    let (mut state, mut value) = (call.state(), [0; 16]);
    state.created_streams += 1;
    value[0] = priority.clamp(PRIORITIES[1], PRIORITIES[0]) as u32;
    let stream = Stream {
        is_blocking: flags != NON_BLOCKING,
        attributes: vec![Attribute::new(PRIORITY_ATTRIBUTE, value)],
        ..Stream::new(context, Role::Created, &format!("stream {}", state.created_streams))
    };
    Ok(state.streams.add(call.machine, stream))
}

pub fn destroy(call: Call, handle: u64) -> Status {
    require(handle > PER_THREAD, Error::InvalidHandle)?;
    let (handle, mut state) = (resolve(call, handle)?, call.state());
    capture::leave(&mut state, handle);
    state.streams.at_mut(handle)?.role = Role::Destroyed;
    state.streams.retain(|_, stream| stream.role != Role::Destroyed || !call.machine.watch.knows(&stream.end));
    Ok(())
}

pub(crate) fn destroy_all(state: &mut State, context: &Context) {
    let own: Vec<u64> =
        state.streams.iter().filter(|(_, it)| it.context.handle == context.handle).map(|it| *it.0).collect();
    for handle in own {
        capture::leave(state, handle);
        state.streams.remove(&handle);
    }
}

pub fn flags(call: Call, stream: u64) -> Status<u32> {
    capture::forbid_in_own_capture(call, stream)?;
    with(call, stream, |stream| (!stream.is_blocking).into())
}

pub fn id(call: Call, stream: u64) -> Status<u64> {
    capture::forbid_in_own_capture(call, stream).and_then(|()| resolve(call, stream))
}

pub fn priority(call: Call, stream: u64) -> Status<i32> {
    attribute(call, stream, PRIORITY_ATTRIBUTE).map(|value| value[0] as i32)
}

/// None has any effect, since they tune scheduling and caches.
pub fn attribute(call: Call, stream: u64, id: u32) -> Status<[u32; 16]> {
    require(ATTRIBUTES.contains(&id), Error::InvalidValue)?;
    with(call, stream, |stream| stream.attributes.iter().find(|it| it.id == id).map(|it| it.value).unwrap_or_default())
}

pub fn set_attribute(call: Call, stream: u64, attribute: Attribute) -> Status {
    require(ATTRIBUTES.contains(&attribute.id), Error::InvalidValue).and(attribute.check_value())?;
    with(call, stream, |stream| {
        stream.attributes.retain(|old| old.id != attribute.id);
        stream.attributes.push(attribute);
    })
}

pub fn copy_attributes(call: Call, to: u64, from: u64) -> Status {
    let attributes = with(call, from, |stream| stream.attributes.clone())?;
    with(call, to, |stream| stream.attributes = attributes)
}

/// The ends of all that a stream's next piece of work has to follow.
fn ends(state: &State, handle: u64) -> Status<Vec<Point>> {
    let own = state.streams.at(handle)?;
    let others = state.streams.values().filter(|other| own.is_blocking && own.follows(other));
    Ok([own].into_iter().chain(others).map(|stream| stream.end.clone()).collect())
}

pub(crate) fn ends_of_context(machine: &Machine, context: &Context) -> Vec<Point> {
    let state = machine.state();
    state.streams.values().filter(|it| it.context.handle == context.handle).map(|it| it.end.clone()).collect()
}

/// Takes the next place in a stream, for a job that the caller must submit.
pub(crate) fn next_job(call: Call, state: &mut State, handle: u64, action: Action) -> Status<Job> {
    capture::forbid_legacy(state, handle)?;
    let (after, stream) = (ends(state, handle)?, state.streams.at_mut(handle)?);
    stream.end = Point::default();
    let setting = Setting {
        context: stream.context.clone(),
        place: stream.name.clone(),
        known: call.machine.watch.clock(),
        run: None,
    };
    Ok(Job::new(action, after, stream.end.clone(), setting))
}

/// Gives the end of the work, unless it was captured.
pub fn submit(call: Call, stream: u64, action: Action) -> Status<Option<Point>> {
    let (handle, mut state) = (resolve(call, stream)?, call.state());
    if state.streams.at(handle)?.capture.is_some() {
        return capture::add(call.machine, &mut state, handle, action).map(|()| None);
    }
    let job = next_job(call, &mut state, handle, action)?;
    drop(state);
    Ok(Some(schedule::submit(call.machine, job)))
}

/// Makes a stream follow some points as well.
pub(crate) fn follow(call: Call, handle: u64, points: Vec<Point>) -> Status {
    let mut job = next_job(call, &mut call.state(), handle, Action::Empty)?;
    job.after.extend(points);
    schedule::submit(call.machine, job);
    Ok(())
}

pub(crate) fn submit_and_wait(call: Call, stream: u64, action: Action) -> Status {
    let handle = resolve(call, stream)?;
    let job = next_job(call, &mut call.state(), handle, action)?;
    let context = job.setting.context.clone();
    wait(call.machine, &context, &[schedule::submit(call.machine, Job { is_awaited: true, ..job })])
}

/// Waiting shows what kernels printed, and how they ended.
pub(crate) fn wait(machine: &Machine, context: &Context, points: &[Point]) -> Status {
    machine.schedule.block_until(points);
    machine.schedule.time.advance_to(Point::latest(points));
    machine.watch.learn(&Point::joined(points));
    machine.state().pools.shrink();
    machine.show_output();
    context.notice_fault()
}

pub(crate) fn query(machine: &Machine, context: &Context, points: &[Point]) -> Status {
    if points.iter().all(Point::is_passed) {
        return wait(machine, context, points);
    }
    // The caller probably asks in a loop, and kernels need its core.
    std::thread::yield_now();
    Err(Error::NotReady)
}

pub(crate) fn is_idle(call: Call, stream: u64) -> Status<bool> {
    let handle = resolve(call, stream)?;
    Ok(ends(&call.state(), handle)?.iter().all(Point::is_passed))
}

pub(crate) fn wait_for_context(machine: &Machine, context: &Context) -> Status {
    wait(machine, context, &ends_of_context(machine, context))
}

pub fn synchronise_context(call: Call, context: &Context) -> Status {
    capture::forbid_in_context(call, context).and_then(|()| wait_for_context(call.machine, context))
}

/// Waits for a stream, or only asks whether it is done.
pub fn synchronise(call: Call, stream: u64, blocks: bool) -> Status {
    capture::forbid_in_stream(call, stream)?;
    capture::forbid_unsafe_call(call)?;
    let (handle, context) = (resolve(call, stream)?, context(call, stream)?);
    let points = ends(&call.state(), handle)?;
    if blocks { wait(call.machine, &context, &points) } else { query(call.machine, &context, &points) }
}
