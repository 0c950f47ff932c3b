//! The best linear mix in hindsight, under square loss and with no intercept.

/// The least summed square loss, from the products of the experts' errors and the outcome.
///
/// The regression is written around the best expert: its error is explained by the other experts' differences from
/// it, and by its own forecast. Only that last column is far from zero, which keeps the elimination accurate.
pub(super) fn least_squares(gram: &[f64], experts: usize, best: usize) -> f64 {
    let size = experts + 1;
    // Each column as its own entry of `gram` plus a multiple of the best expert's error, which itself comes last.
    let mut columns: Vec<_> =
        (0..experts).filter(|&expert| expert != best).map(|expert| (expert, -1.0)).collect();
    columns.extend([(experts, 1.0), (best, 0.0)]);
    let at = |row: usize, column: usize| gram[row * size + column];
    let product = |(i, a): (usize, f64), (j, b): (usize, f64)| {
        at(i, j) + b * at(i, best) + a * at(best, j) + a * b * at(best, best)
    };
    let mut matrix: Vec<_> =
        columns.iter().flat_map(|&row| columns.iter().map(move |&column| product(row, column))).collect();
    for (pivot, &(own, _)) in columns[..experts].iter().enumerate() {
        let (done, rest) = matrix.split_at_mut((pivot + 1) * size);
        let pivot_row = &done[pivot * size..];
        // A column that the earlier ones already span adds nothing.
        if pivot_row[pivot] > 1e-12 * (at(own, own) + at(best, best)) {
            for row in rest.chunks_exact_mut(size) {
                let multiple = row[pivot] / pivot_row[pivot];
                row.iter_mut()
                    .zip(pivot_row)
                    .skip(pivot)
                    .for_each(|(entry, above)| *entry -= multiple * above);
            }
        }
    }
    matrix[size * size - 1].max(0.0)
}
