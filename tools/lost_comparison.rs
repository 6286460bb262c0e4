//! rustc 1.95 drops the comparison in `eat` when it optimises: `rustc -O tools/lost_comparison.rs && ./lost_comparison`

use std::hint::black_box;

#[inline(always)]
fn eat(token: u32, position: &mut u32) -> bool {
    let found = token == 7;
    *position += u32::from(found);
    found
}

#[inline(never)]
fn step(token: u32, position: &mut u32) {
    if eat(token, position) {
        black_box(());
    }
}

fn main() {
    for token in [7, 8] {
        let mut position = 0;
        step(black_box(token), &mut position);
        assert_eq!(position, u32::from(token == 7));
    }
}
