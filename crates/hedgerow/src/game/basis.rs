//! Orthonormal bases, by Gram–Schmidt. Each vector is projected twice, which keeps them orthogonal to rounding error.

use crate::simd::dot;

/// `to += factor · from`
pub(super) fn add_multiple(to: &mut [f64], factor: f64, from: &[f64]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += factor * from);
}

#[derive(Default)]
pub(super) struct Basis(pub Vec<Vec<f64>>);

impl Basis {
    /// Takes what the basis spans out of `vector`, and returns that part's coordinates.
    pub fn project_out(&self, vector: &mut [f64]) -> Vec<f64> {
        let mut coordinates = vec![0.0; self.0.len()];
        for (at, own) in self.0.iter().enumerate().cycle().take(2 * self.0.len()) {
            let along = dot(own, vector);
            add_multiple(vector, -along, own);
            coordinates[at] += along;
        }
        coordinates
    }

    /// Adds the part of a vector that is new, and returns its coordinates. The last is that part's length.
    fn push(&mut self, mut vector: Vec<f64>) -> Vec<f64> {
        let mut coordinates = self.project_out(&mut vector);
        let length = dot(&vector, &vector).sqrt();
        vector.iter_mut().for_each(|entry| *entry /= length);
        coordinates.push(length);
        self.0.push(vector);
        coordinates
    }

    /// Grows by the vector with the longest new part, again and again, until that is under `shortest` or `stop` says so.
    pub fn extend(&mut self, mut vectors: Vec<Vec<f64>>, shortest: f64, stop: impl Fn() -> bool) {
        vectors.iter_mut().for_each(|vector| _ = self.project_out(vector));
        while !stop() {
            let squares = vectors.iter().map(|vector| dot(vector, vector)).enumerate();
            let longest = squares.max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((at, _)) = longest.filter(|own| own.1 > shortest * shortest) else { return };
            self.push(vectors.swap_remove(at));
            let new = &self.0[self.0.len() - 1];
            for vector in &mut vectors {
                let along = dot(new, vector);
                add_multiple(vector, -along, new);
            }
        }
    }
}

/// The mix of independent `columns` that is nearest to `target`, and its squared length.
pub(super) fn least_squares(
    columns: impl Iterator<Item = Vec<f64>>,
    mut target: Vec<f64>,
) -> (Vec<f64>, f64) {
    let mut basis = Basis::default();
    let triangle: Vec<_> = columns.map(|column| basis.push(column)).collect();
    let mut mix = basis.project_out(&mut target);
    let square = dot(&mix, &mix);
    for (at, column) in triangle.iter().enumerate().rev() {
        mix[at] /= column[at];
        let own = mix[at];
        add_multiple(&mut mix[..at], -own, column);
    }
    (mix, square)
}
