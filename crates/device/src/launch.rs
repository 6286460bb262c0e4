//! Checks a launch against its kernel and the device.

use std::sync::Arc;

use emu::{Launch, MULTIPROCESSORS};

use crate::context::STACK_LIMIT;
use crate::error::{Error, Status, require};
use crate::function::{self, Loaded, product, shape};
use crate::graph::updatable;
use crate::machine::Call;
use crate::properties::limits;
use crate::work::Action;
use crate::{capture, event, stream};

/// The numbers of `cudaLaunchAttributeID`.
const WINDOW: u32 = 1;
pub const COOPERATIVE: u32 = 2;
const SYNCHRONISATION_POLICY: u32 = 3;
const CLUSTER: u32 = 4;
const EVENTS: [u32; 2] = [7, 12];
pub(crate) const UPDATABLE_FROM_DEVICE: u32 = 13;
/// A `cudaAccessProperty`.
const PERSISTING: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Attribute {
    pub id: u32,
    padding: u32,
    pub value: [u32; 16],
}

impl Attribute {
    pub fn new(id: u32, value: [u32; 16]) -> Attribute {
        Attribute { id, padding: 0, value }
    }

    pub fn check(&self) -> Status {
        require(matches!(self.id, 0..=14 | 16..=18) && self.id != SYNCHRONISATION_POLICY, Error::InvalidValue)?;
        self.check_value()
    }

    pub(crate) fn check_value(&self) -> Status {
        let [policy, _, low, high, share, _, on_miss, ..] = self.value;
        let is_valid = match self.id {
            WINDOW => {
                (u64::from(high) << 32 | u64::from(low)) <= limits::ACCESS_WINDOW
                    && (0.0..=1.0).contains(&f32::from_bits(share))
                    && on_miss != PERSISTING
            }
            SYNCHRONISATION_POLICY => (1..=4).contains(&policy),
            _ => true,
        };
        require(is_valid, Error::InvalidValue)
    }

    /// The others belong to a stream or to an edge. One more can be set than read.
    pub fn check_for_node(id: u32, is_set: bool) -> Status {
        require(matches!(id, 1 | 2 | 4 | 5 | 8..=10 | 13 | 14 | 17..) || (id == 16 && is_set), Error::InvalidValue)
    }
}

#[derive(Clone, Default)]
pub struct Configuration {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u64,
    pub attributes: Vec<Attribute>,
}

#[derive(Clone)]
pub struct KernelWork {
    /// The handle of the kernel.
    pub function: u64,
    pub configuration: Configuration,
    pub launch: Launch,
}

impl Configuration {
    pub fn attribute(&self, id: u32) -> [u32; 16] {
        self.attributes.iter().rfind(|attribute| attribute.id == id).map(|it| it.value).unwrap_or_default()
    }

    pub fn is_possible(&self) -> bool {
        let fits = |sizes: [u32; 3], most: [u64; 3]| (0..3).all(|axis| (1..=most[axis]).contains(&sizes[axis].into()));
        fits(self.grid, limits::GRID)
            && fits(self.block, limits::BLOCK)
            && product(&self.block) <= limits::THREADS_PER_BLOCK
    }

    fn cluster(&self, loaded: &Loaded) -> Status<Option<[u32; 3]>> {
        let [x, y, z, ..] = self.attribute(CLUSTER);
        let (given, required) = ([[x, y, z], loaded.cluster].map(|it| Some(it).filter(|it| *it != [0; 3]))).into();
        let Some(cluster) = Option::or(given, required) else {
            return require(!loaded.needs_cluster(), Error::InvalidClusterSize).map(|()| None);
        };
        let divides = (0..3).all(|axis| cluster[axis] > 0 && self.grid[axis].is_multiple_of(cluster[axis]));
        let is_valid = divides && required.is_none_or(|it| it == cluster) && product(&cluster) <= loaded.max_cluster();
        require(is_valid, Error::InvalidClusterSize).map(|()| Some(cluster))
    }

    fn resident_blocks(&self, loaded: &Loaded) -> Status<u64> {
        Ok(loaded.blocks_per_multiprocessor(product(&self.block), self.shared_bytes)? * u64::from(MULTIPROCESSORS))
    }

    pub fn active_clusters(&self, loaded: &Loaded) -> Status<u64> {
        let (size, blocks) = (self.cluster(loaded)?.map_or(1, |it| product(&it)), self.resident_blocks(loaded)?);
        Ok((blocks / size).max(blocks.min(1)))
    }
}

/// `parameters` is given the offset and size of each, and lays them out.
pub fn prepare(
    call: Call,
    function: u64,
    configuration: Configuration,
    parameters: impl FnOnce(&[(usize, usize)]) -> Status<Vec<u8>>,
) -> Status<Action> {
    let (context, loaded) = (call.context()?, function::loaded(call, function)?);
    let Configuration { grid, block, shared_bytes, .. } = configuration;
    configuration.attributes.iter().try_for_each(Attribute::check)?;
    let is_allowed = configuration.is_possible()
        && product(&block) <= loaded.threads_by_bounds()
        && shape(&loaded.kernel, "reqntid").is_none_or(|required| required == block)
        && shared_bytes <= loaded.max_dynamic_shared;
    require(is_allowed, Error::InvalidValue)?;
    require(product(&block) <= loaded.threads_by_registers(), Error::LaunchOutOfResources)?;
    let (cluster, resident) = (configuration.cluster(&loaded)?, configuration.resident_blocks(&loaded)?);
    let cooperative = configuration.attribute(COOPERATIVE)[0] != 0;
    require(!cooperative || product(&grid) <= resident, Error::CooperativeLaunchTooLarge)?;
    let mut parameters = parameters(&loaded.kernel.parameters())?;
    // Compilers widen their loads of the last parameter up to its alignment.
    parameters.resize(parameters.len().next_multiple_of(16), 0);
    let mut inner = context.inner();
    inner.has_used_heap |= loaded.kernel.uses_heap;
    inner.has_printed |= loaded.kernel.prints;
    let launch = Launch {
        cluster,
        dynamic_shared_bytes: shared_bytes as u32,
        cooperative,
        resident_blocks: resident.max(cluster.map_or(1, |it| product(&it))) as u32,
        stack_limit: inner.limits[STACK_LIMIT],
        device: context.device as u32,
        ..Launch::new(loaded.kernel, grid, block, parameters)
    };
    Ok(Action::Kernel(Arc::new(KernelWork { function, configuration, launch })))
}

/// A launch that is refused spoils its stream's capture.
pub fn submit(call: Call, stream: u64, prepared: Status<Action>) -> Status {
    let action = prepared.inspect_err(|_| _ = capture::forbid_in_stream(call, stream))?;
    let Action::Kernel(work) = action.clone() else { return Err(Error::InvalidValue) };
    require(stream::context(call, stream)?.device == work.launch.device as usize, Error::InvalidHandle)?;
    require(
        updatable::handle(&work.configuration).is_none() || capture::is_capturing(call, stream)?,
        Error::NotSupported,
    )?;
    stream::submit(call, stream, action)?;
    // These events may come before the kernel ends, but need not.
    let events = EVENTS.map(|id| work.configuration.attribute(id)).map(|it| u64::from(it[1]) << 32 | u64::from(it[0]));
    events.into_iter().filter(|&event| event != 0).try_for_each(|event| event::record(call, event, stream, 0))
}
