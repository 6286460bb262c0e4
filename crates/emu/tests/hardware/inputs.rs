//! Seeded and edge values of each kind of operand.

pub struct Random(pub u64);

impl Random {
    /// SplitMix64.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, end: u64) -> u64 {
        self.bits() % end
    }
}

/// The number of edge values of each kind.
pub const EDGES: usize = 28;

/// A floating-point format, and how many of its values a register packs.
#[derive(Clone, Copy)]
pub struct Float {
    exponent: u32,
    fraction: u32,
    pub count: u32,
}

impl Float {
    pub fn named(name: &str) -> Option<Float> {
        let (name, count) = name.split_once('x').map_or((name, 1), |(name, count)| (name, count.parse().unwrap()));
        let formats = [
            ("f64", 11, 52),
            ("f32", 8, 23),
            ("tf32", 8, 23),
            ("f16", 5, 10),
            ("bf16", 8, 7),
            ("e4m3", 4, 3),
            ("e5m2", 5, 2),
        ];
        formats.iter().find(|format| format.0 == name).map(|&(_, exponent, fraction)| Float {
            exponent,
            fraction,
            count,
        })
    }

    pub fn width(self) -> u32 {
        1 + self.exponent + self.fraction
    }

    fn bias(self) -> u64 {
        (1 << (self.exponent - 1)) - 1
    }

    /// Two to a power, or infinity if that is too large.
    fn power(self, power: u64) -> u64 {
        (self.bias() + power).min(2 * self.bias() + 1) << self.fraction
    }

    pub fn value(self, bits: u64, index: u32) -> f64 {
        let bits = bits >> (index * self.width());
        let (exponent, fraction) = (bits >> self.fraction & (2 * self.bias() + 1), bits & ((1 << self.fraction) - 1));
        let significand = fraction as f64 / (1u64 << self.fraction) as f64 + f64::from(exponent != 0);
        let magnitude = match exponent == 2 * self.bias() + 1 {
            true if fraction == 0 => f64::INFINITY,
            true => f64::NAN,
            false => significand * 2f64.powi(exponent.max(1) as i32 - self.bias() as i32),
        };
        if bits >> (self.width() - 1) & 1 == 1 { -magnitude } else { magnitude }
    }

    fn edge(self, index: usize) -> u64 {
        let (unit, one, infinity) = (1 << self.fraction, self.power(0), self.power(u32::MAX.into()));
        let magnitudes: [u64; EDGES / 2] = [
            0,
            1,
            unit - 1,
            unit,
            one - unit,
            one - 1,
            one,
            one + 1,
            one + unit / 2,
            self.power(1) + unit / 4,
            self.power(31).min(infinity - unit),
            infinity - 1,
            infinity,
            infinity + unit / 2 + 1,
        ];
        magnitudes[index / 2] | (index as u64 % 2) << (self.width() - 1)
    }

    /// A value with an exponent in a range, whose fraction often ends in zeros, which makes ties.
    fn around_one(self, random: &mut Random, below: u64, above: u64) -> u64 {
        let exponent = (self.bias() + random.below(below + above + 1)).saturating_sub(below).min(2 * self.bias());
        let zeros = random.below(2) * random.below(self.fraction.into());
        let fraction = random.below(1 << self.fraction) >> zeros << zeros;
        (random.below(2) << self.exponent | exponent) << self.fraction | fraction
    }

    fn sample(self, style: &str, edge: Option<usize>, random: &mut Random) -> u64 {
        match (style, edge, random.below(4)) {
            ("whole", ..) => self.around_one(random, 0, 1) >> (self.fraction - 1) << (self.fraction - 1),
            ("real", ..) => self.around_one(random, 6, 3),
            (_, Some(index), _) => self.edge(index),
            (_, _, 0) => random.bits() >> (64 - self.width()),
            (_, _, 1) => self.around_one(random, 26, 66),
            _ => self.around_one(random, 3, 8),
        }
    }
}

/// The PTX type of a register that holds a kind of value.
pub fn register_type(kind: &str) -> String {
    let name = kind.rsplit(':').next().unwrap();
    match (name, Float::named(name)) {
        ("small" | "bits" | "pairs" | "halves", _) => "b32".to_owned(),
        ("angle", _) => "f32".to_owned(),
        ("f32" | "f64", _) | (_, None) => name.to_owned(),
        (_, Some(float)) => format!("b{}", float.width() * float.count),
    }
}

/// A value of a kind: a PTX type, `pred`, `small` (a count), `bits` (uniform), `angle`, `pairs` and
/// `halves` (a sparse matrix's metadata), or a floating type behind
/// `whole:` (values whose sums of products are exact) or `real:` (values near one).
pub fn sample(kind: &str, edge: Option<usize>, random: &mut Random) -> u64 {
    let (style, name) = kind.split_once(':').unwrap_or(("", kind));
    if let Some(float) = Float::named(name) {
        let element = |index| {
            float.sample(style, edge.map(|edge| (edge + 5 * index as usize) % EDGES), random) << (index * float.width())
        };
        return (0..float.count).map(element).sum();
    }
    match name {
        "pred" => random.below(2),
        "small" => edge.map_or_else(|| random.below(80), |index| (index as u64 * 8 + 7 * (index as u64 % 3)) % 67),
        "bits" => random.bits(),
        "pairs" => (0..8).map(|at| [4, 8, 9, 12, 13, 14][random.below(6) as usize] << (4 * at)).sum(),
        "halves" => (0..8).map(|at| [4, 14][random.below(2) as usize] << (4 * at)).sum(),
        "angle" => (random.below(6_283_184) as f32 / 1e6 - std::f32::consts::PI).to_bits().into(),
        _ => {
            let top = 1u64 << (name[1..].parse::<u32>().unwrap() - 1);
            let magnitudes: [u64; EDGES / 2] =
                [0, 1, 2, 7, 127, 128, 255, 0x7fff, 0x8000, 0xff_ffff, 0x100_0001, 0x7fff_ffff, top - 2, top - 1];
            let (magnitude, negative) = match edge {
                Some(index) => (magnitudes[index / 2], index % 2 == 1),
                None => (random.bits() >> (random.below(2) * random.below(64)), random.below(2) == 1),
            };
            if negative { !magnitude } else { magnitude }
        }
    }
}
