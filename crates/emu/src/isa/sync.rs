//! Barriers and fences.

use std::sync::atomic::{Ordering, fence};

use ptx::{Opcode, Type};

use super::{hint, mbarrier};
use crate::code::{Action, Barrier, Collective, Decoded, Decoder, Reduction, Undecodable};
use crate::registers::Src;

pub fn decode(d: &mut Decoder) -> Decoded {
    let opcode = d.instruction.opcode;
    match opcode {
        Opcode::Mbarrier => return mbarrier::decode(d),
        Opcode::Nanosleep => {
            d.ty()?;
            d.effect(|context, _| {
                context.note_time();
                Ok(())
            });
        }
        Opcode::Membar | Opcode::Fence => return memory_fence(d),
        _ if d.has("warp") && d.has("sync") => {
            let members = d.src(0, Type::B32)?;
            meet(d, "bar.warp", members);
        }
        _ if d.has("cluster") => {
            let (waits, releases, _) = (d.one_of(&["arrive", "wait"])? == "wait", !d.has("relaxed"), d.has("aligned"));
            d.any_of(&["release", "acquire"]);
            if waits {
                d.emit(Action::ClusterWait);
                return Ok(());
            }
            d.effect(move |context, mask| {
                context.arrive_in_cluster(mask, releases);
                Ok(())
            });
        }
        _ => return block_barrier(d),
    }
    Ok(())
}

fn memory_fence(d: &mut Decoder) -> Decoded {
    if d.has("proxy") {
        if d.take(|name| name.starts_with("async").then_some(())).is_some() {
            d.effect(|context, mask| {
                context.order(mask, |order, who| order.proxy_fence(who.rank));
                Ok(())
            });
        }
        return hint(d);
    }
    let is_wide = d.any_of(&["cta", "cluster"]).is_none();
    d.effect(move |context, mask| {
        if is_wide {
            fence(Ordering::SeqCst);
        }
        context.order(mask, |order, who| order.fence(who, is_wide));
        Ok(())
    });
    hint(d)
}

/// Makes lanes wait for each other.
pub fn meet(d: &mut Decoder, name: &'static str, members: Src) {
    let collective = Collective {
        name,
        members: Some(members),
        value: [Src::zero(); 2],
        exchange: None,
        picks_lanes: false,
        orders: true,
    };
    d.emit(Action::Collective(Box::new(collective)));
}

fn block_barrier(d: &mut Decoder) -> Decoded {
    d.has("cta");
    let aligned = d.has("aligned") || d.instruction.opcode == Opcode::Bar;
    let (kind, mut operands) = (d.one_of(&["sync", "arrive", "red"])?, &d.instruction.operands[..]);
    let mut reduction = None;
    if let ("red", [result, middle @ .., predicate]) = (kind, operands) {
        let operation = match d.one_of(&["popc", "and", "or"])? {
            "popc" => Reduction::Count,
            "and" => Reduction::All,
            _ => Reduction::Any,
        };
        let (ty, predicate) = (d.ty()?, d.source(predicate, Type::Pred)?);
        (reduction, operands) = (Some((operation, d.destination(result, ty)?, predicate)), middle);
    }
    let id = Some(d.source(operands.first().ok_or(Undecodable::Form)?, Type::U32)?);
    let count = operands.get(1).map(|count| d.source(count, Type::U32)).transpose()?;
    d.emit(Action::Barrier(Box::new(Barrier { id, count, waits: kind != "arrive", aligned, reduction })));
    Ok(())
}
