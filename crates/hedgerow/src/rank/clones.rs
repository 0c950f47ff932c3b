//! Agents, or tasks, that are copies of each other. Greatest entropy would favour them, so they count as one.

/// Results that differ by less than this share of their range are the same.
pub(super) const NEAR: f64 = 1e-3;

pub(super) struct Clones {
    /// The members of each group, rising.
    pub groups: Vec<Vec<usize>>,
}

impl Clones {
    /// Each joins the first group whose first member it is the same as.
    pub fn find(count: usize, are_same: impl Fn(usize, usize) -> bool) -> Self {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for own in 0..count {
            match groups.iter_mut().find(|group| are_same(group[0], own)) {
                Some(group) => group.push(own),
                None => groups.push(vec![own]),
            }
        }
        Self { groups }
    }

    /// Gives each member its group's value.
    pub fn each(&self, values: &[f64]) -> Vec<f64> {
        let mut all = vec![0.0; self.groups.iter().map(Vec::len).sum()];
        for (group, &value) in self.groups.iter().zip(values) {
            group.iter().for_each(|&member| all[member] = value);
        }
        all
    }

    /// Shares each group's weight evenly among its members.
    pub fn spread(&self, weights: &[f64]) -> Vec<f64> {
        self.each(&Vec::from_iter(
            self.groups.iter().zip(weights).map(|(group, weight)| weight / group.len() as f64),
        ))
    }

    /// The groups of more than one.
    pub fn several(&self) -> Vec<Vec<usize>> {
        self.groups.iter().filter(|group| group.len() > 1).cloned().collect()
    }
}
