//! Finds the trees of branches that came from a dense `switch`, each of which one `brx.idx` replaces.

use base::{HashMap, HashSet};
use ir::{Block, Body, Compare, Op, Type, Value};

/// Below this, the tree's few tests cost less than a load and an indirect branch.
const FEWEST_TESTS: usize = 10;
/// A table may have so many entries for each test.
const SPARSEST: i64 = 3;

/// Leaves the tree from its first block for its second.
pub type Edge = (Block, Block);

pub struct Switch {
    pub key: Value,
    pub first: i64,
    /// The way for each key from `first` on. The two ends also stand for the keys beyond them.
    pub edges: Vec<Edge>,
}

#[derive(Default)]
pub struct Switches {
    pub by_root: HashMap<Block, Switch>,
    /// The trees' other blocks, which need no code.
    pub replaced: HashSet<Block>,
}

/// The signed or equality test of an `I32` against a constant that ends the block.
fn test_of(body: &Body, block: Block) -> Option<(Value, Compare, i64)> {
    let test = &body[*body[body.terminator(block)].args.first().filter(|_| body[block].succs.len() == 2)?];
    let (Op::Compare(op), &[key, bound]) = (test.op, &test.args[..]) else { return None };
    let is_usable = body[key].ty == Type::I32 && matches!(op, Compare::SLt | Compare::Eq);
    is_usable.then_some((key, op, body.as_signed(bound)?))
}

impl Switches {
    pub fn new(body: &Body, order: &[Block]) -> Switches {
        let (mut switches, mut seen) = (Switches::default(), HashSet::default());
        let uses = std::cell::LazyCell::new(|| body.use_counts());
        for &root in order.iter().filter(|_| order.len() > FEWEST_TESTS) {
            let Some((key, ..)) = test_of(body, root).filter(|_| !seen.contains(&root)) else { continue };
            let only_tests = |&block: &Block| {
                let data = &body[block];
                matches!(data.insts[..], [test, branch] if body[branch].args[..] == [test] && uses[test] == 1)
                    && (data.preds.len(), data.phis.len()) == (1, 0)
                    && test_of(body, block).is_some_and(|(tested, ..)| tested == key)
            };
            let (mut tree, mut next) = (vec![root], 0);
            while let Some(&block) = tree.get(next) {
                tree.extend(body[block].succs.iter().copied().filter(only_tests));
                next += 1;
            }
            seen.extend(tree.iter().copied());
            if let Some(switch) = (tree.len() >= FEWEST_TESTS).then(|| Switch::of_tree(body, key, &tree)).flatten() {
                switches.by_root.insert(root, switch);
                switches.replaced.extend(&tree[1..]);
            }
        }
        switches
    }
}

impl Switch {
    fn of_tree(body: &Body, key: Value, tree: &[Block]) -> Option<Switch> {
        let tests: HashMap<Block, _> = tree.iter().filter_map(|&block| Some((block, test_of(body, block)?))).collect();
        let bounds = || tests.values().map(|&(_, _, bound)| bound);
        let (first, last) = ((bounds().min()? - 1).max(i32::MIN.into()), (bounds().max()? + 1).min(i32::MAX.into()));
        let follow = |key: i64| {
            let mut block = tree[0];
            loop {
                let (_, op, bound) = tests[&block];
                let holds = if op == Compare::Eq { key == bound } else { key < bound };
                let next = body[block].succs[usize::from(!holds)];
                if next == tree[0] || !tests.contains_key(&next) {
                    return (block, next);
                }
                block = next;
            }
        };
        (last - first <= SPARSEST * tree.len() as i64).then(|| Switch {
            key,
            first,
            edges: (first..=last).map(follow).collect(),
        })
    }
}
