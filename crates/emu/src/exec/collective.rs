//! Warp operations: each lane waits until all the lanes in its mask have come to an operation of the same kind.

use super::Context;
use super::warp::{Status, Strand};
use crate::check::uninitialised::Doubt;
use crate::code::{Action, Brought, Collective};
use crate::registers::{LANES, Mask, Row, first_lane, lanes, spread};

struct Meeting {
    brought: Brought,
    doubts: [Option<Doubt>; 2],
}

impl Meeting {
    fn new() -> Meeting {
        Meeting { brought: Brought { value: [Row::ZERO; 2], members: Row::ZERO }, doubts: [None; 2] }
    }
}

fn collective_of(strand: &Strand) -> &'static Collective {
    let Action::Collective(collective) = &strand.op().action else { unreachable!("the strand waits at one") };
    collective
}

impl Context<'_> {
    fn members(&self, collective: &Collective, mask: Mask) -> Row {
        let named = collective.members.map_or(Row::splat(mask), |members| self.regs.row(members));
        Row::from_fn(|lane| (named.0[lane] | 1 << lane) & self.warp.live & spread(mask, lane))
    }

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

    fn exchange(&mut self, collective: &Collective, mask: Mask, meeting: &Meeting) {
        let Some(exchange) = &collective.exchange else { return };
        if self.warp.doubts.is_empty() {
            return exchange(self.regs, mask, &meeting.brought);
        }
        let second = |row: usize| meeting.brought.value[row].xor(&meeting.doubts[row].map_or(Row::ZERO, |d| d.bits));
        let both = [&meeting.brought, &Brought { value: [second(0), second(1)], members: meeting.brought.members }];
        let doubt = meeting.doubts[0].or(meeting.doubts[1]);
        self.run_with_doubts(mask, mask, doubt, &|regs, mask, second| exchange(regs, mask, both[usize::from(second)]));
    }

    fn order_members(&mut self, members: &Row, mut mask: Mask) {
        let Some(order) = self.block.order.as_mut().filter(|_| !self.block.shared.is_unused()) else { return };
        while mask != 0 {
            let group = members.0[first_lane(mask)];
            order.warp_barrier(self.warp.index, group, group == self.warp.live);
            mask &= !group;
        }
    }

    /// Runs the operation if no member is elsewhere.
    pub(super) fn meet_at_once(&mut self, collective: &Collective, mask: Mask) -> bool {
        let members = self.members(collective, mask);
        if members.0.iter().fold(0, |all, members| all | members) != mask {
            return false;
        }
        if collective.exchange.is_some() {
            let mut meeting = Meeting::new();
            meeting.brought.members = members;
            self.bring(collective, mask, &mut meeting);
            self.exchange(collective, mask, &meeting);
        }
        self.order_members(&members, mask);
        true
    }

    /// Runs the operations whose members have all arrived, in whichever strands.
    pub(super) fn meet_waiting_lanes(&mut self) {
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
                self.exchange(collective_of(strand), strand.lanes & complete, &meeting);
            }
            self.warp.park(&strand.frame, strand.pc + 1, strand.lanes & complete, Status::Ready);
            self.warp.park(&strand.frame, strand.pc, strand.lanes & !complete, Status::AtCollective);
        }
        self.order_members(&members, complete);
    }
}
