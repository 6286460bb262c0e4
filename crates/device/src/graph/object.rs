//! User objects: a destructor that runs when neither the program, a graph nor a launch refers to it any more.

use std::sync::{Arc, Weak, mpsc};
use std::time::Duration;

use crate::error::{Error, Status, require};
use crate::machine::Call;
use crate::work::HostCall;

const RUNS_UNSYNCHRONISED: u32 = 1;
const MOVES: u32 = 1;

pub(crate) struct Object(HostCall);

pub(super) struct Counted {
    object: Weak<Object>,
    /// One for each reference that the program holds.
    own: Vec<Arc<Object>>,
}

impl Drop for Object {
    /// The destructor may block, so it gets a thread of its own, as on a GPU.
    fn drop(&mut self) {
        let (destructor, (done, wait)) = (self.0.call.clone(), mpsc::channel::<()>());
        std::thread::spawn(move || {
            destructor(Ok(()));
            drop(done);
        });
        wait.recv_timeout(Duration::from_millis(50)).unwrap_or(());
    }
}

fn references(object: Arc<Object>, count: u32) -> Status<Vec<Arc<Object>>> {
    require((1..=i32::MAX as u32).contains(&count), Error::InvalidValue).map(|()| vec![object; count as usize])
}

pub fn create(call: Call, destructor: HostCall, count: u32, flags: u32) -> Status<u64> {
    require(flags == RUNS_UNSYNCHRONISED && count > 0, Error::InvalidValue)?;
    let object = Arc::new(Object(destructor));
    let counted = Counted { object: Arc::downgrade(&object), own: references(object, count)? };
    Ok(call.state().graphs.objects.add(call.machine, counted))
}

fn with<R>(call: Call, handle: u64, use_it: impl FnOnce(&mut Counted, Arc<Object>) -> Status<R>) -> Status<R> {
    let mut state = call.state();
    let counted = state.graphs.objects.at_mut(handle).or(Err(Error::InvalidValue))?;
    let object = counted.object.upgrade().ok_or(Error::InvalidValue)?;
    use_it(counted, object)
}

fn take(counted: &mut Counted, count: u32) -> Status<Vec<Arc<Object>>> {
    let kept = counted.own.len().checked_sub(count as usize).filter(|_| count > 0).ok_or(Error::InvalidValue)?;
    Ok(counted.own.split_off(kept))
}

pub fn retain(call: Call, handle: u64, count: u32) -> Status {
    with(call, handle, |counted, object| references(object, count).map(|more| counted.own.extend(more)))
}

pub fn release(call: Call, handle: u64, count: u32) -> Status {
    with(call, handle, |counted, _| take(counted, count)).map(drop)
}

pub fn retain_in_graph(call: Call, graph: u64, handle: u64, count: u32, flags: u32) -> Status {
    call.state().graphs.graph(graph).and(require(flags <= MOVES, Error::InvalidValue))?;
    let more =
        with(call, handle, |counted, it| if flags == MOVES { take(counted, count) } else { references(it, count) })?;
    call.state().graphs.graph_mut(graph).map(|graph| graph.objects.extend(more))
}

pub fn release_from_graph(call: Call, graph: u64, handle: u64, count: u32) -> Status {
    let (object, mut state) = (with(call, handle, |_, object| Ok(object))?, call.state());
    let held = &mut state.graphs.graph_mut(graph)?.objects;
    let released = held.extract_if(.., |other| Arc::ptr_eq(other, &object)).take(count as usize).count();
    require(count > 0 && released == count as usize, Error::InvalidValue)
}
