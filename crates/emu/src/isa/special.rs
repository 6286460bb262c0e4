//! Special registers.

use std::sync::LazyLock;
use std::time::Instant;

use crate::MULTIPROCESSORS;
use crate::code::{Action, Decoded, Decoder, Undecodable};
use crate::exec::{Context, WARP_SLOTS, shared};
use crate::registers::{Dst, LANES, Row, truth};
use crate::simd;

/// The clock ticks once a nanosecond, which is the rate that the device claims.
fn nanoseconds(context: &mut Context) -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    context.note_time();
    START.elapsed().as_nanos() as u64 + 1
}

fn uniform(name: &str) -> Option<fn(&mut Context, usize) -> u64> {
    Some(match name {
        "%ntid" => |context, axis| context.grid.launch.block[axis].into(),
        "%ctaid" => |context, axis| context.block.id[axis].into(),
        "%nctaid" => |context, axis| context.grid.launch.grid[axis].into(),
        "%clusterid" => |context, axis| context.cluster.id[axis].into(),
        "%nclusterid" => |context, axis| context.grid.clusters[axis].into(),
        "%cluster_ctaid" => |context, axis| (context.block.id[axis] % context.grid.cluster[axis]).into(),
        "%cluster_nctaid" => |context, axis| context.grid.cluster[axis].into(),
        "%cluster_ctarank" => |context, _| context.block.rank as u64,
        "%cluster_nctarank" => |context, _| context.grid.cluster_size() as u64,
        "%is_explicit_cluster" => |context, _| truth(context.grid.launch.cluster_shape().is_some()).into(),
        "%warpid" => |context, _| {
            u64::from(context.slot() / MULTIPROCESSORS) * context.grid.thread_ids.len() as u64
                + context.warp.index as u64
        },
        "%nwarpid" => |_, _| WARP_SLOTS.into(),
        "%smid" => |context, _| (context.slot() % MULTIPROCESSORS).into(),
        "%nsmid" => |_, _| MULTIPROCESSORS.into(),
        "%gridid" => |_, _| 1,
        "%current_graph_exec" => |context, _| context.grid.host.call("cudaGetCurrentGraphExec", &[]).unwrap_or(0),
        "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => |context, _| nanoseconds(context),
        "%clock_hi" | "%globaltimer_hi" => |context, _| nanoseconds(context) >> 32,
        "%dynamic_smem_size" => |context, _| context.grid.launch.dynamic_shared_bytes.into(),
        "%total_smem_size" | "%aggr_smem_size" => {
            |context, _| context.grid.launch.kernel.shared_bytes + u64::from(context.grid.launch.dynamic_shared_bytes)
        }
        "%reserved_smem_offset_begin" | "%reserved_smem_offset_0" | "%reserved_smem_offset_1" => {
            |_, _| shared::RESERVED_START.into()
        }
        "%reserved_smem_offset_end" => |_, _| (shared::RESERVED_START + shared::RESERVED_BYTES).into(),
        "%reserved_smem_offset_cap" => |_, _| shared::RESERVED_BYTES.into(),
        // Cooperative groups find the grid's barrier through these two.
        "%envreg1" => |context, _| context.grid.workspace >> 32,
        "%envreg2" => |context, _| context.grid.workspace,
        _ if name.starts_with("%envreg") || name.starts_with("%pm") => |_, _| 0,
        _ => return None,
    })
}

fn of_lane(name: &str) -> Option<fn(usize) -> u32> {
    Some(match name {
        "%laneid" => |lane| lane as u32,
        "%lanemask_eq" => |lane| 1 << lane,
        "%lanemask_lt" => |lane| !(!0 << lane),
        "%lanemask_le" => |lane| !(!1 << lane),
        "%lanemask_gt" => |lane| !1 << lane,
        "%lanemask_ge" => |lane| !0 << lane,
        _ => return None,
    })
}

/// Emits the reading of a special register into one row or two.
pub fn read(d: &mut Decoder, (dst, rows): (Dst, u32), name: &str, component: &str) -> Decoded {
    d.writing(dst, rows);
    let axis = "xyz".find(component).ok_or(Undecodable::Form)?;
    if let Some(value) = of_lane(name) {
        let row = Row::from_fn(value);
        d.pure(Box::new(move |regs, mask| regs.write(dst, mask, &row)));
    } else if name == "%tid" {
        d.emit(Action::Effect(simd::effect(
            #[inline(always)]
            move |context, mask| {
                context.regs.write(dst, mask, &context.grid.thread_ids[context.warp.index][axis]);
                Ok(())
            },
        )));
    } else {
        let missing = || Undecodable::Because(format!("the CPU run does not support the special register `{name}`"));
        let value = uniform(name).ok_or_else(missing)?;
        d.function.polls |= name.starts_with("%clock") || name.starts_with("%globaltimer");
        d.emit(Action::Effect(simd::effect(
            #[inline(always)]
            move |context, mask| {
                let value = value(context, axis);
                context.regs.write(dst, mask, &Row([value as u32; LANES]));
                if rows > 1 {
                    context.regs.write(dst.nth(1), mask, &Row([(value >> 32) as u32; LANES]));
                }
                Ok(())
            },
        )));
    }
    Ok(())
}
