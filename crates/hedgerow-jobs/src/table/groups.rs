//! Rows grouped by a key.

use foldhash::HashMap;
use std::hash::Hash;

/// Groups are numbered in order of first appearance.
#[derive(Clone, Debug, Default)]
pub(crate) struct Groups {
    pub of_row: Vec<u32>,
    pub first_rows: Vec<u32>,
}

/// Numbers keys in order of first appearance.
pub(super) struct Numbering<K> {
    numbers: HashMap<K, u32>,
    distinct: Vec<K>,
    previous: u32,
}

impl<K> Default for Numbering<K> {
    fn default() -> Self {
        Self { numbers: HashMap::default(), distinct: Vec::new(), previous: 0 }
    }
}

impl<K: Hash + Eq + Copy> Numbering<K> {
    #[inline]
    pub fn number(&mut self, key: K) -> u32 {
        // Tables mostly repeat a key or walk through keys in a fixed order, and neither needs a hash.
        let is_near = |&near: &u32| self.distinct.get(near as usize) == Some(&key);
        self.previous = [self.previous, self.previous + 1].into_iter().find(is_near).unwrap_or_else(|| {
            *self.numbers.entry(key).or_insert_with(|| {
                self.distinct.push(key);
                self.distinct.len() as u32 - 1
            })
        });
        self.previous
    }
}

impl Groups {
    pub fn of<K: Hash + Eq + Copy>(keys: impl Iterator<Item = K>) -> Self {
        let (mut numbering, mut first_rows) = (Numbering::default(), Vec::new());
        let number = |(row, key): (usize, K)| {
            let number = numbering.number(key);
            if number as usize == first_rows.len() {
                first_rows.push(row as u32);
            }
            number
        };
        Self { of_row: keys.enumerate().map(number).collect(), first_rows }
    }

    /// Groups by both keys.
    pub fn and(self, other: Self) -> Self {
        match (self.first_rows.len(), other.first_rows.len()) {
            (_, 1) => self,
            (1, _) => other,
            _ => Self::of(self.of_row.into_iter().zip(other.of_row)),
        }
    }
}
