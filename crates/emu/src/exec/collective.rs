//! Warp operations: each lane waits until all the lanes in its mask have come to an operation of the same kind.

use super::Context;
use super::warp::{Status, Strand};
use crate::check::races::Order;
use crate::check::uninitialised::{Cause, DEFINED, Doubt, Origin};
use crate::code::{Action, Brought, Collective};
use crate::fault::{FaultKind, Outcome};
use crate::registers::{ALL, LANES, Mask, Row, first_lane, lanes, spread};

struct Meeting {
    brought: Brought,
    doubts: [Option<Doubt>; 2],
}

impl Meeting {
    fn new() -> Meeting {
        Meeting { brought: Brought { value: [Row::ZERO; 2], members: Row::ZERO, absent: 0 }, doubts: [None; 2] }
    }
}

fn collective_of(strand: &Strand) -> &'static Collective {
    let Action::Collective(collective) = &strand.op().action else { unreachable!("the strand waits at one") };
    collective
}

impl Context<'_> {
    #[inline(always)]
    fn members(&self, collective: &Collective, mask: Mask) -> Row {
        let named = collective.members.map_or(Row::splat(mask), |members| self.regs.row(members));
        Row::from_fn(|lane| (named.0[lane] | 1 << lane) & self.warp.live & spread(mask, lane))
    }

    #[inline(always)]
    fn bring(&self, collective: &Collective, mask: Mask, meeting: &mut Meeting) {
        for (row, src) in collective.value.into_iter().enumerate() {
            meeting.brought.value[row].assign(mask, &self.regs.row(src));
            if let Some(doubt) = self.doubt(src).filter(|doubt| doubt.bits.nonzero() & mask != 0) {
                let gathered = meeting.doubts[row].get_or_insert(Doubt { bits: Row::ZERO, computed: 0, ..*doubt });
                gathered.bits.assign(mask, &doubt.bits);
                gathered.computed |= doubt.computed & mask;
            }
        }
    }

    fn exchange(&mut self, collective: &Collective, mask: Mask, meeting: &Meeting) -> Outcome {
        let (Some(exchange), first) = (&collective.exchange, &meeting.brought) else { return Ok(()) };
        let may_miss = collective.picks_lanes && first.members.0[first_lane(mask)] != ALL && self.device().checks;
        if self.warp.doubts.is_empty() && !may_miss {
            exchange(self.regs, mask, first);
            return Ok(());
        }
        let value = [0, 1].map(|row| first.value[row].xor(&meeting.doubts[row].map_or(Row::ZERO, |doubt| doubt.bits)));
        let both = [first, &Brought { value, members: first.members, absent: DEFINED }];
        let absence = Doubt { bits: Row::ZERO, computed: !0, origin: Origin { op: self.op, cause: Cause::AbsentLane } };
        let doubt = meeting.doubts[0].or(meeting.doubts[1]).or(may_miss.then_some(absence));
        self.run_with_doubts(mask, mask, doubt, &|regs, mask, second| exchange(regs, mask, both[usize::from(second)]))
    }

    #[inline(always)]
    fn order_members(&mut self, members: &Row, mut mask: Mask) {
        while mask != 0 && self.cluster.order.is_some() {
            let group = members.0[first_lane(mask)];
            self.order(group, Order::warp_barrier);
            mask &= !group;
        }
    }

    /// Each lane must be in its own mask, and give the same as the others in it.
    fn check_masks(&mut self, named: &Row, mask: Mask) -> Outcome {
        let agrees = |lane: usize| {
            lanes(named.0[lane] & mask).all(|other| (named.0[other] ^ named.0[lane]) & self.warp.live == 0)
        };
        let uniform = Row::splat(named.0[first_lane(mask)]).xor(named).nonzero() & mask == 0;
        let problem = match lanes(mask).find(|&lane| named.0[lane] >> lane & 1 == 0) {
            Some(lane) => Some((lane, "leaves out the lane that gives it")),
            None if uniform => None,
            None => lanes(mask).find(|&lane| !agrees(lane)).map(|lane| (lane, "names lanes that give another")),
        };
        match problem.filter(|_| !self.is_silenced(FaultKind::WarpMask, None)) {
            Some((lane, problem)) => {
                let message = format!("the mask {:#010x} of a warp operation {problem}", named.0[lane]);
                Err(self.fault(FaultKind::WarpMask, 1 << lane, &message))
            }
            None => Ok(()),
        }
    }

    /// Runs the operation if no member is elsewhere.
    pub(super) fn meet_at_once(&mut self, collective: &Collective, mask: Mask) -> Outcome<bool> {
        crate::simd::widened(
            #[inline(always)]
            || {
                if let Some(named) = collective.members.filter(|_| self.device().checks).map(|src| self.regs.row(src))
                    && named.0.iter().fold(ALL, |all, named| all & named) != ALL
                {
                    self.check_masks(&named, mask)?;
                }
                let members = self.members(collective, mask);
                if members.0.iter().fold(0, |all, members| all | members) != mask {
                    return Ok(false);
                }
                if collective.exchange.is_some() {
                    let mut meeting = Meeting::new();
                    meeting.brought.members = members;
                    self.bring(collective, mask, &mut meeting);
                    self.exchange(collective, mask, &meeting)?;
                }
                self.order_members(&members, if collective.orders { mask } else { 0 });
                Ok(true)
            },
        )
    }

    /// Runs the operations whose members have all arrived, in whichever strands.
    pub(super) fn meet_waiting_lanes(&mut self) -> Outcome {
        let waiting: Vec<Strand> = self.warp.strands.extract_if(.., |s| s.status == Status::AtCollective).collect();
        let (mut meeting, mut names, mut present) = (Meeting::new(), [""; LANES], 0);
        for strand in &waiting {
            self.switch_to(&strand.frame, strand.pc);
            let collective = collective_of(strand);
            meeting.brought.members.assign(strand.lanes, &self.members(collective, strand.lanes));
            self.bring(collective, strand.lanes, &mut meeting);
            lanes(strand.lanes).for_each(|lane| names[lane] = collective.name);
            present |= strand.lanes;
        }
        let members = meeting.brought.members;
        let agree = |a: usize, b: usize| members.0[a] == members.0[b] && names[a] == names[b];
        let is_complete =
            |lane: usize| members.0[lane] & !present == 0 && lanes(members.0[lane]).all(|m| agree(lane, m));
        let complete = lanes(present).filter(|&lane| is_complete(lane)).fold(0, |mask, lane| mask | 1 << lane);
        for strand in &waiting {
            if strand.lanes & complete != 0 {
                self.switch_to(&strand.frame, strand.pc);
                self.exchange(collective_of(strand), strand.lanes & complete, &meeting)?;
            }
            self.warp.park(&strand.frame, strand.pc + 1, strand.lanes & complete, Status::Ready);
            self.warp.park(&strand.frame, strand.pc, strand.lanes & !complete, Status::AtCollective);
        }
        self.order_members(&members, complete);
        Ok(())
    }
}
