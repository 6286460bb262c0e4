//! A vector clock over all the threads of a launch, as a trie that shares whatever has not changed.
//!
//! An agent's key is its block and engine, then its warp, then its lane, in digits of five bits. One time can stand for a
//! whole block or warp.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::registers::{Mask, lanes};

pub const DIGIT: u32 = 5;

#[derive(Clone, Default)]
pub struct Known {
    /// What every agent below here did before this time is known.
    floor: u32,
    below: Option<Arc<Node>>,
}

struct Node {
    digits: Mask,
    latest: u32,
    children: SmallVec<[Known; 2]>,
}

impl Node {
    fn new(digits: Mask, children: SmallVec<[Known; 2]>) -> Arc<Node> {
        let latest = children.iter().map(Known::latest).max().unwrap_or(0);
        Arc::new(Node { digits, latest, children })
    }

    fn child(&self, digit: usize) -> Option<&Known> {
        (self.digits >> digit & 1 == 1).then(|| &self.children[(self.digits & !(!0 << digit)).count_ones() as usize])
    }

    /// Gives one of the two where it can, so that later joins stop at once.
    fn joined(a: &Arc<Node>, b: &Arc<Node>) -> Arc<Node> {
        let digits = a.digits | b.digits;
        let (mut is_a, mut is_b, mut merged) = (digits == a.digits, digits == b.digits, Vec::new());
        for digit in lanes(a.digits & b.digits) {
            if let Some((x, y)) = a.child(digit).zip(b.child(digit)).filter(|(x, y)| !x.is_same(y)) {
                let mut both = x.clone();
                both.join(y);
                (is_a, is_b) = (is_a && both.is_same(x), is_b && both.is_same(y));
                merged.push((digit, both));
            }
        }
        if is_a || is_b {
            return if is_a { a } else { b }.clone();
        }
        let mut merged = merged.into_iter().peekable();
        let child = |digit| match merged.next_if(|(at, _)| *at == digit) {
            Some((_, both)) => both,
            None => a.child(digit).or(b.child(digit)).cloned().unwrap_or_default(),
        };
        Node::new(digits, lanes(digits).map(child).collect())
    }
}

impl Known {
    pub fn before(time: u32) -> Known {
        Known { floor: time, below: None }
    }

    /// Of a warp, given the times of some lanes.
    pub fn of_lanes(floor: u32, mask: Mask, time: impl Fn(usize) -> u32) -> Known {
        let later = lanes(mask).filter(|&lane| time(lane) > floor).fold(0, |later, lane| later | 1 << lane);
        let below =
            (later != 0).then(|| Node::new(later, lanes(later).map(|lane| Known::before(time(lane))).collect()));
        Known { floor, below }
    }

    /// Puts this under the last `digits` digits of a key.
    pub fn under(self, key: u64, digits: u32) -> Known {
        (0..digits).fold(self, |known, at| Known {
            floor: 0,
            below: Some(Node::new(1 << (key >> (DIGIT * at) & 31), std::iter::once(known).collect())),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.floor == 0 && self.below.is_none()
    }

    fn latest(&self) -> u32 {
        self.below.as_ref().map_or(self.floor, |node| node.latest.max(self.floor))
    }

    pub fn is_same(&self, other: &Known) -> bool {
        self.floor == other.floor && self.below.as_ref().map(Arc::as_ptr) == other.below.as_ref().map(Arc::as_ptr)
    }

    pub fn join(&mut self, other: &Known) {
        self.floor = self.floor.max(other.floor);
        self.below.take_if(|node| node.latest <= self.floor);
        match (&self.below, other.below.as_ref().filter(|node| node.latest > self.floor)) {
            (Some(a), Some(b)) if !Arc::ptr_eq(a, b) => self.below = Some(Node::joined(a, b)),
            (None, Some(b)) => self.below = Some(b.clone()),
            _ => {}
        }
    }

    pub fn covers(&self, key: u64, digits: u32, time: u32) -> bool {
        let (mut known, mut digits) = (self, (0..digits).rev());
        while time >= known.floor {
            let step = known.below.as_ref().zip(digits.next());
            match step.and_then(|(node, at)| node.child((key >> (DIGIT * at) & 31) as usize)) {
                Some(child) => known = child,
                None => return false,
            }
        }
        true
    }
}
