//! Events, in streams and in captures.

use std::sync::Arc;

use crate::capture::{self, Member};
use crate::context::Context;
use crate::error::{Error, Status, require};
use crate::machine::Call;
use crate::schedule::{self, Job, Point, Setting};
use crate::stream;
use crate::work::Action;

const DISABLES_TIMING: u32 = 2;
const INTERPROCESS: u32 = 4;
const EXTERNAL: u32 = 1;

#[derive(Clone)]
pub(crate) struct Event {
    pub context: Arc<Context>,
    flags: u32,
    pub latest: Latest,
}

#[derive(Clone)]
pub(crate) enum Latest {
    Never,
    At(Point),
    Captured(Member),
}

fn get(call: Call, event: u64) -> Status<Event> {
    let event = call.state().events.at(event)?.clone();
    event.context.usable().map(|()| event)
}

/// Gives the handle back.
pub fn exists(call: Call, event: u64) -> Status<u64> {
    get(call, event).map(|_| event).or(Err(Error::InvalidValue))
}

pub fn create(call: Call, flags: u32) -> Status<u64> {
    let context = call.context()?;
    require(flags < 8 && flags & (INTERPROCESS | DISABLES_TIMING) != INTERPROCESS, Error::InvalidValue)?;
    Ok(call.state().events.add(call.machine, Event { context, flags, latest: Latest::Never }))
}

pub fn destroy(call: Call, event: u64) -> Status {
    get(call, event).and_then(|_| call.state().events.take(event)).map(drop)
}

/// An external record or wait becomes a node of its own, and so needs a capture.
fn is_external(call: Call, stream: u64, flags: u32) -> Status<bool> {
    require(flags <= EXTERNAL, Error::InvalidValue)?;
    require(flags == 0 || capture::is_capturing(call, stream)?, Error::IllegalState).map(|()| flags == EXTERNAL)
}

pub fn record(call: Call, event: u64, stream: u64, flags: u32) -> Status {
    require(get(call, event)?.context.handle == stream::context(call, stream)?.handle, Error::InvalidHandle)?;
    if is_external(call, stream, flags)? {
        return stream::submit(call, stream, Action::Record(event)).map(drop);
    }
    let latest = match capture::member(call, stream)? {
        Some(member) => Latest::Captured(member),
        None => stream::submit(call, stream, Action::Empty)?.map_or(Latest::Never, Latest::At),
    };
    call.state().events.at_mut(event).map(|event| event.latest = latest)
}

pub fn wait_in_stream(call: Call, stream: u64, event: u64, flags: u32) -> Status {
    let (handle, latest) = (stream::resolve(call, stream)?, get(call, event)?.latest);
    match latest {
        _ if is_external(call, stream, flags)? => stream::submit(call, stream, Action::Wait(event)).map(drop),
        Latest::Never => Ok(()),
        Latest::Captured(member) => capture::join(&mut call.state(), handle, &member),
        Latest::At(point) => {
            capture::forbid_in_own_capture(call, stream).or(Err(Error::CaptureIsolation))?;
            stream::follow(call, handle, vec![point])
        }
    }
}

fn points(call: Call, event: &Event) -> Status<Vec<Point>> {
    match &event.latest {
        Latest::Never => Ok(Vec::new()),
        Latest::At(point) => Ok(vec![point.clone()]),
        Latest::Captured(member) => capture::spoil(&mut call.state(), member).and(Err(Error::CapturedEvent)),
    }
}

/// Waits for an event, or only asks whether it has happened.
pub fn synchronise(call: Call, event: u64, blocks: bool) -> Status {
    let event = get(call, event)?;
    let points = points(call, &event)?;
    capture::forbid_unsafe_call(call)?;
    if blocks {
        stream::wait(call.machine, &event.context, &points)
    } else {
        stream::query(call.machine, &event.context, &points)
    }
}

pub fn milliseconds(call: Call, start: u64, end: u64) -> Status<f32> {
    let point = |event| match get(call, event)? {
        Event { latest: Latest::At(point), flags, .. } if flags & DISABLES_TIMING == 0 => Ok(point),
        Event { latest: Latest::Captured(_), .. } => Err(Error::CapturedEvent),
        _ => Err(Error::InvalidHandle),
    };
    let points = [point(start)?, point(end)?];
    let (start, end) = points[0].time().zip(points[1].time()).ok_or(Error::NotReady)?;
    call.machine.watch.learn(&Point::joined(&points));
    Ok(1e3 * (end.as_secs_f64() - start.as_secs_f64()) as f32)
}

/// Records the end of all the work that a context has been given.
pub fn record_context(call: Call, context: Arc<Context>, event: u64) -> Status {
    capture::forbid_in_context(call, &context)?;
    let after = stream::ends_of_context(call.machine, &context);
    let setting = Setting { context, place: "".into(), known: call.machine.watch.clock(), run: None };
    let end = schedule::submit(call.machine, Job::new(Action::Empty, after, Point::default(), setting));
    call.state().events.at_mut(event).map(|event| event.latest = Latest::At(end))
}
