//! The primal simplex method with steepest edges, for games whose tableau stays in cache.
//!
//! It minimises `v` subject to `s = v − Ay ≥ 0`, `y ≥ 0` and `Σy = 1`, from the best pure column. It has no guard
//! against cycling or bad scaling: where the certificate shows either, the careful method of `simplex` takes over.

use super::matrix::Game;
use super::simplex::Variable;
use crate::simd::*;

/// In payoffs scaled to a range of one: the least gain and the least pivot that are not taken for rounding.
const LEAST_GAIN: f64 = 1e-15;
const LEAST_PIVOT: f64 = 1e-9;

/// Each basic variable, a row, is a sum over the others, the columns.
struct Tableau {
    /// All rows of the first eight columns, then of the next eight, and so on.
    blocks: Buffer,
    height: usize,
    /// About each column's squared length, which only guides the choice of a pivot.
    lengths: Buffer,
    /// The column that is about to enter.
    entering: Vec<f64>,
    /// The variable of each row, and then of each column.
    variables: Vec<Variable>,
}

impl Tableau {
    /// The slacks and the total, in terms of the shares and the value.
    fn new(game: &Game) -> Self {
        let (height, strips) = (game.rows + 1, (game.columns + 1).div_ceil(LANES));
        let mut blocks = Buffer::new(height * strips);
        let (cells, factor) = (&mut *blocks, -1.0 / game.range.max(f64::MIN_POSITIVE));
        let mut set =
            |row: usize, column: usize, value| cells[column / LANES * height + row][column % LANES] = value;
        game.for_each(|row, column, payoff| set(row, column, payoff * factor));
        (0..game.rows).for_each(|row| set(row, game.columns, 1.0));
        (0..game.columns).for_each(|column| set(game.rows, column, 1.0));
        let rows = (0..game.rows).map(Variable::Slack).chain([Variable::Total]);
        let variables = rows.chain((0..game.columns).map(Variable::Share)).chain([Variable::Value]).collect();
        Self { blocks, height, lengths: Buffer::new(strips), entering: vec![0.0; height], variables }
    }

    #[inline(always)]
    fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.blocks[column / LANES * self.height..][..self.height]
            .iter()
            .map(move |block| block[column % LANES])
    }

    #[inline(always)]
    fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.blocks.chunks_exact(self.height).flat_map(move |strip| strip[row])
    }

    #[inline(always)]
    fn choose(&mut self, column: usize) {
        let strip = &self.blocks[column / LANES * self.height..][..self.height];
        self.entering.iter_mut().zip(strip).for_each(|(to, block)| *to = block[column % LANES]);
    }

    /// Exchanges a row's variable with that of the chosen column.
    #[inline(always)]
    fn exchange<S: Simd>(&mut self, simd: S, row: usize, column: usize) {
        let (lanes, inverse) = (Lanes::new(simd, Packing::Experts, 0), 1.0 / self.entering[row]);
        self.entering[row] = 0.0;
        for (at, (strip, length)) in
            self.blocks.chunks_exact_mut(self.height).zip(&mut *self.lengths).enumerate()
        {
            // The pivot's column is cleared and then written, which avoids cancellation.
            let is_other = !lanes.experts_in(at).simd_eq(column as f64);
            let across = lanes.or(is_other, lanes.load(&strip[row]) * -inverse, inverse);
            // Two sums, so that a row need not wait for the one before it.
            let mut sums = [lanes.splat(0.0); 2];
            for (block, &factor) in strip.iter_mut().zip(&self.entering) {
                let cell = across.mul_add(lanes.splat(factor), lanes.keep(is_other, lanes.load(block)));
                (*block, sums) = (cell.to_array(), [sums[1], cell.mul_add(cell, sums[0])]);
            }
            (strip[row], *length) = (across.to_array(), (sums[0] + sums[1] + 1.0).to_array());
        }
        self.variables.swap(row, self.height + column);
    }

    /// The column along which the value falls fastest. The total's must stay.
    #[inline(always)]
    fn steepest<S: Simd>(&self, simd: S, (value, total): (usize, usize)) -> Option<usize> {
        let lanes = Lanes::new(simd, Packing::Experts, 0);
        let (mut best, mut places) = (lanes.splat(0.0), lanes.splat(0.0));
        for (at, (strip, length)) in self.blocks.chunks_exact(self.height).zip(&*self.lengths).enumerate() {
            let (cost, columns) = (lanes.load(&strip[value]), lanes.experts_in(at));
            let slope = cost * cost / lanes.load(length);
            let is_better = cost.simd_lt(-LEAST_GAIN) & !columns.simd_eq(total as f64) & slope.simd_gt(best);
            (best, places) = (is_better.select(slope, best), is_better.select(columns, places));
        }
        let peak = best.reduce_max();
        (peak > 0.0).then_some(lanes.keep(best.simd_eq(peak), places).reduce_max() as usize)
    }

    /// The row that reaches zero first as the chosen column grows. Among rows at zero, the largest pivot wins.
    #[inline(always)]
    fn blocking(&self, (value, total): (usize, usize)) -> Option<usize> {
        let (mut fastest, mut place) = (0.0, None);
        for (row, (level, &rate)) in self.column(total).zip(&self.entering).enumerate() {
            let speed = -rate / level.max(LEAST_GAIN);
            let blocks = (speed > fastest) & (rate < -LEAST_PIVOT) & (row != value);
            (fastest, place) = std::hint::select_unpredictable(blocks, (speed, Some(row)), (fastest, place));
        }
        place
    }
}

/// The strategies at which the pivots end.
pub(super) fn solve(game: &Game) -> [Vec<f64>; 2] {
    let mut tableau = Tableau::new(game);
    let worst =
        |column| tableau.column(column).fold(f64::MAX, |low, entry| if entry < low { entry } else { low });
    let first_best = |best: (usize, f64), own: (usize, f64)| if own.1 > best.1 { own } else { best };
    let (total, level) = (0..game.columns).map(worst).enumerate().fold((0, f64::MIN), first_best);
    let value = tableau.column(total).position(|entry| entry == level).unwrap_or(0);
    let mut first = [(game.rows, total), (value, game.columns)].into_iter();
    vectorised!(simd => for _ in 0..4 * (game.rows + game.columns) {
        let forced = first.next();
        let Some(column) = forced.map(|own| own.1).or_else(#[inline(always)] || tableau.steepest(simd, (value, total))) else {
            break;
        };
        tableau.choose(column);
        let Some(row) = forced.map(|own| own.0).or_else(#[inline(always)] || tableau.blocking((value, total))) else {
            break;
        };
        tableau.exchange(simd, row, column);
    });
    let (mut rows, mut columns) = (vec![0.0; game.rows], vec![0.0; game.columns]);
    let (basic, idle) = tableau.variables.split_at(tableau.height);
    for (variable, level) in basic.iter().zip(tableau.column(total)) {
        if let Variable::Share(column) = *variable {
            columns[column] = level;
        }
    }
    for (variable, cost) in idle.iter().zip(tableau.row(value)) {
        if let Variable::Slack(row) = *variable {
            rows[row] = cost;
        }
    }
    [rows, columns]
}
