//! Checks proofs against the class, with no search and none of the search's code.

use super::certificate::{ShatteredSet, ShatteredTree, Strategy};
use super::class::{Class, Listing};
use crate::{Error, Result};

fn wrong<T>(fault: String) -> Result<T> {
    Err(Error::Input(fault))
}

impl ShatteredTree {
    /// Returns the depth, which the Littlestone dimension is then at least.
    ///
    /// # Errors
    /// Names the first thing that is wrong.
    pub fn verify(&self, class: &Class) -> Result<i32> {
        let leaves = self.hypotheses.len();
        if !leaves.is_power_of_two() || self.points.len() != leaves - 1 {
            return wrong(format!("{} nodes and {leaves} leaves do not make a full tree", self.points.len()));
        }
        for (leaf, &hypothesis) in self.hypotheses.iter().enumerate() {
            if hypothesis >= class.shape().0 {
                return wrong(format!("leaf {leaf} has hypothesis {hypothesis}, which the class does not"));
            }
            let mut node = leaves + leaf;
            while node > 1 {
                let (point, label) = (self.points[node / 2 - 1], node % 2 == 1);
                if class.label(hypothesis, point) != Some(label) {
                    return wrong(format!(
                        "hypothesis {hypothesis}, at leaf {leaf}, does not give point {point} the label {}",
                        u8::from(label)
                    ));
                }
                node /= 2;
            }
        }
        Ok(self.depth())
    }
}

impl ShatteredSet {
    /// Returns the size, which the VC dimension is then at least.
    ///
    /// # Errors
    /// Names the first thing that is wrong.
    pub fn verify(&self, class: &Class) -> Result<i32> {
        if Some(self.hypotheses.len()) != 1usize.checked_shl(self.points.len() as u32) {
            return wrong(format!(
                "{} hypotheses are not one for each labelling of {} points",
                self.hypotheses.len(),
                self.points.len()
            ));
        }
        self.to_tree().verify(class)
    }
}

impl Strategy {
    /// Returns the mistakes allowed at the start, which the Littlestone dimension is then at most.
    ///
    /// # Errors
    /// Names the first thing that is wrong.
    pub fn verify(&self, class: &Class) -> Result<i32> {
        let Listing { matrix, distinct } = class.listing()?;
        let Some(first) = self.positions.first().filter(|first| first.labels.is_empty()) else {
            return wrong("the first position must be the whole class".into());
        };
        let mut columns = vec![vec![0u64; distinct.len().div_ceil(64)]; matrix.points + 1];
        for (place, &hypothesis) in distinct.iter().enumerate() {
            super::matrix::ones_in(matrix.row(hypothesis))
                .chain([matrix.points])
                .for_each(|point| columns[point][place / 64] |= 1 << (place % 64));
        }
        let narrowed = |space: &[u64], &(point, label): &(u64, bool)| -> Vec<u64> {
            space
                .iter()
                .zip(&columns[point as usize])
                .map(|(space, column)| space & if label { *column } else { !column })
                .collect()
        };
        let size = |space: &[u64]| space.iter().map(|word| u64::from(word.count_ones())).sum::<u64>();
        for position in &self.positions {
            position.labels.iter().try_for_each(|&(point, _)| class.check_point(point))?;
        }
        for (number, position) in self.positions.iter().enumerate() {
            let space = position
                .labels
                .iter()
                .fold(columns[matrix.points].clone(), |space, label| narrowed(&space, label));
            let total = size(&space);
            if position.mistakes < 0 && total > 0 || position.mistakes < -1 {
                return wrong(format!("position {number} allows fewer than no mistakes"));
            }
            let moves: foldhash::HashMap<_, _> = position.moves.iter().map(|own| (own.point, own)).collect();
            for point in 0..matrix.points as u64 {
                // A side with under 2^k hypotheses has a dimension under k.
                let ones = size(&narrowed(&space, &(point, true)));
                if ones.min(total - ones).unbounded_shr(position.mistakes as u32) == 0 {
                    continue;
                }
                let Some((own, next)) =
                    moves.get(&point).and_then(|own| Some((own, self.positions.get(own.if_wrong)?)))
                else {
                    return wrong(format!("position {number} has no move for point {point}"));
                };
                let side = narrowed(&space, &(point, !own.predict));
                if next.mistakes >= position.mistakes
                    || next.labels.iter().any(|label| narrowed(&side, label) != side)
                {
                    return wrong(format!(
                        "position {} does not follow from a mistake on point {point} in position {number}",
                        own.if_wrong
                    ));
                }
            }
        }
        Ok(first.mistakes)
    }
}
