//! A convex quadratic on the simplex, by an active set that grows from a sparse start.

/// `½ wᵀ·gram·w + linearᵀw`, where `gram` has rows of length `stride`.
pub(super) struct Quadratic<'a> {
    pub gram: &'a [f64],
    pub stride: usize,
    pub linear: &'a [f64],
}

impl Quadratic<'_> {
    fn gradient(&self, weights: &[f64], support: &[usize], at: usize) -> f64 {
        self.linear[at]
            + support.iter().map(|&other| self.gram[at * self.stride + other] * weights[other]).sum::<f64>()
    }

    /// Moves `weights`, which lie on the simplex, to the minimum.
    pub fn minimise(&self, weights: &mut [f64]) {
        let count = weights.len();
        let mut support: Vec<_> = (0..count).filter(|&at| weights[at] > 0.0).collect();
        let (mut factor, mut target) = (Vec::new(), Vec::new());
        // Each step adds or drops one expert. The cap only guards against cycling by rounding.
        for _ in 0..20 + 10 * count {
            if !self.minimise_on_hull(&support, &mut factor, &mut target) {
                return;
            }
            let blocking = support.iter().zip(&target).filter(|(_, to)| **to < 0.0);
            let blocking = blocking
                .map(|(&at, to)| (weights[at] / (weights[at] - to), at))
                .min_by(|a, b| a.0.total_cmp(&b.0));
            let step = blocking.map_or(1.0, |(step, _)| step);
            support
                .iter()
                .zip(&target)
                .for_each(|(&at, to)| weights[at] = (weights[at] + step * (to - weights[at])).max(0.0));
            if let Some((_, blocked)) = blocking {
                weights[blocked] = 0.0;
                support.retain(|&at| at != blocked);
                if step == 0.0 {
                    return;
                }
                continue;
            }
            let level: f64 =
                support.iter().map(|&at| weights[at] * self.gradient(weights, &support, at)).sum();
            let outside = (0..count).filter(|&at| weights[at] == 0.0 && !support.contains(&at));
            match outside
                .map(|at| (self.gradient(weights, &support, at), at))
                .min_by(|a, b| a.0.total_cmp(&b.0))
            {
                Some((gradient, at)) if gradient < level - 1e-11 * level.abs() => support.push(at),
                _ => return,
            }
        }
    }

    /// The minimum over weights on `support` that sum to one, of any sign.
    fn minimise_on_hull(&self, support: &[usize], factor: &mut Vec<f64>, target: &mut Vec<f64>) -> bool {
        let size = support.len();
        // A constant added to every entry changes nothing on the hull, and makes the matrix definite.
        let diagonal = support.iter().map(|&at| self.gram[at * self.stride + at]);
        let lift = diagonal.fold(f64::INFINITY, f64::min).max(1e-280);
        factor.clear();
        factor.resize(size * size + size, 1.0);
        let (factor, ones) = factor.split_at_mut(size * size);
        for row in 0..size {
            for column in 0..=row {
                let entry = self.gram[support[row] * self.stride + support[column]] + lift;
                let rest = entry
                    - (0..column).map(|k| factor[row * size + k] * factor[column * size + k]).sum::<f64>();
                factor[row * size + column] = if row == column {
                    rest.max(entry * 1e-13).sqrt()
                } else {
                    rest / factor[column * size + column]
                };
            }
        }
        target.clear();
        target.extend(support.iter().map(|&at| -self.linear[at]));
        for values in [&mut *ones, &mut target[..]] {
            for row in 0..size {
                values[row] = (values[row]
                    - (0..row).map(|k| factor[row * size + k] * values[k]).sum::<f64>())
                    / factor[row * size + row];
            }
            for row in (0..size).rev() {
                values[row] = (values[row]
                    - (row + 1..size).map(|k| factor[k * size + row] * values[k]).sum::<f64>())
                    / factor[row * size + row];
            }
        }
        let multiplier = (1.0 - target.iter().sum::<f64>()) / ones.iter().sum::<f64>();
        target.iter_mut().zip(&*ones).for_each(|(weight, one)| *weight += multiplier * one);
        target.iter().all(|weight| weight.is_finite())
    }
}
