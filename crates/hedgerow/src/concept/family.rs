//! Classes whose labels and dimensions have a closed form.

#[derive(Clone, Copy, Debug)]
pub(super) enum Family {
    Thresholds(u64),
    Singletons(u64),
    Parities(u32),
    Conjunctions(u32),
}

impl Family {
    pub fn shape(self) -> (u64, u64) {
        match self {
            Self::Thresholds(points) => (points + 1, points),
            Self::Singletons(points) => (points, points),
            Self::Parities(bits) => (1 << bits, 1 << bits),
            Self::Conjunctions(bits) => (3u64.pow(bits) + 1, 1 << bits),
        }
    }

    pub fn label(self, hypothesis: u64, point: u64) -> bool {
        match self {
            Self::Thresholds(_) => point >= hypothesis,
            Self::Singletons(_) => point == hypothesis,
            Self::Parities(_) => (point & hypothesis).count_ones() % 2 == 1,
            Self::Conjunctions(bits) => {
                let allows = |bit| [point >> bit & 1, 2].contains(&(hypothesis / 3u64.pow(bit) % 3));
                hypothesis < 3u64.pow(bits) && (0..bits).all(allows)
            }
        }
    }

    /// The Littlestone and VC dimensions.
    pub fn dimensions(self) -> (i32, i32) {
        match self {
            Self::Thresholds(points) => ((points + 1).ilog2() as i32, 1),
            Self::Singletons(points) => (i32::from(points > 1), i32::from(points > 1)),
            Self::Parities(bits) => (bits as i32, bits as i32),
            // Littlestone 1988; Natschläger and Schmitt 1996.
            Self::Conjunctions(bits) => (bits as i32 + 1, bits.max(2) as i32),
        }
    }
}
