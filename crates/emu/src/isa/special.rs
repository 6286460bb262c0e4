//! Special registers.

use std::sync::LazyLock;
use std::time::Instant;

use crate::MULTIPROCESSORS;
use crate::code::{Decoded, Decoder, Undecodable};
use crate::exec::{Context, shared};
use crate::registers::{Dst, LANES, Row};

/// The clock ticks once a nanosecond, which is the rate that the device claims.
fn nanoseconds(context: &mut Context) -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    context.note_poll();
    START.elapsed().as_nanos() as u64 + 1
}

fn uniform(name: &str) -> Option<fn(&mut Context, usize) -> u64> {
    Some(match name {
        "%ntid" => |context, axis| context.grid.launch.block[axis].into(),
        "%ctaid" | "%clusterid" => |context, axis| context.block.id[axis].into(),
        "%nctaid" | "%nclusterid" => |context, axis| context.grid.launch.grid[axis].into(),
        "%warpid" => |context, _| context.warp.index as u64,
        "%nwarpid" => |_, _| 64,
        "%smid" => |context, _| context.block.index % u64::from(MULTIPROCESSORS),
        "%nsmid" => |_, _| MULTIPROCESSORS.into(),
        "%gridid" | "%cluster_nctaid" | "%cluster_nctarank" => |_, _| 1,
        "%cluster_ctaid" | "%cluster_ctarank" | "%is_explicit_cluster" | "%current_graph_exec" => |_, _| 0,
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

/// Emits the reading of a special register into two rows.
pub fn read(d: &mut Decoder, dst: Dst, name: &str, component: &str) -> Decoded {
    let axis = "xyz".find(component).ok_or(Undecodable::Form)?;
    if let Some(value) = of_lane(name) {
        let row = Row::from_fn(value);
        d.pure(Box::new(move |regs, mask| regs.write(dst, mask, &row)));
    } else if name == "%tid" {
        d.effect(move |context, mask| {
            context.regs.write(dst, mask, &context.grid.thread_ids[context.warp.index][axis]);
            Ok(())
        });
    } else {
        let missing = || Undecodable::Because(format!("the CPU run does not support the special register `{name}`"));
        let value = uniform(name).ok_or_else(missing)?;
        d.function.polls |= name.starts_with("%clock") || name.starts_with("%globaltimer");
        d.effect(move |context, mask| {
            let value = value(context, axis);
            context.regs.write(dst, mask, &Row([value as u32; LANES]));
            context.regs.write(dst.nth(1), mask, &Row([(value >> 32) as u32; LANES]));
            Ok(())
        });
    }
    Ok(())
}
