//! The order of the stages.

use super::halpern::Halpern;
use super::incumbent::{Incumbent, POLISHED};
use super::operator::Operator;
use super::regret_matching;
use super::working_set::{Scaling, WorkingSet};

/// Pivots from a cold start give way to the dynamics once this many strategies are in use, unless the game is thin.
const LARGEST_COLD_SUPPORT: usize = 28;
/// The most entries of a sparse game that are ever held densely.
const LARGEST_SPARSE_BLOCK: usize = 6_000_000;
/// Regret matching treats all strategies alike, so it is used only if their variances are within this ratio.
const EVEN_VARIANCES: f64 = 25.0;

/// With `polish`, pivots go on past the tolerance, to rounding error.
pub(super) fn solve(best: &mut Incumbent, polish: bool) {
    let game = best.game;
    if best.gap() == 0.0 || game.is_small() && best.is_solved() && (!polish || best.gap() <= best.rounding())
    {
        return;
    }
    let (short, long) = (game.rows.min(game.columns), game.rows.max(game.columns));
    let pivots_suffice = game.is_small() || short * 8 <= long && short <= 400 && !game.is_sparse();
    let most_support = if pivots_suffice { usize::MAX } else { LARGEST_COLD_SUPPORT };
    // Best replies tell little in a large sparse game, where nearly all of them tie.
    if (pivots_suffice || !game.is_sparse())
        && pivot(best, WorkingSet::cold(game, best.pair()), polish, Scaling::None, most_support)
    {
        return;
    }

    let operator = Operator::new(game);
    let variances = operator.variances(game);
    let even = variances.iter().all(|variances| {
        let (low, high) = variances
            .iter()
            .fold((f64::MAX, 0.0f64), |(low, high), &variance| (low.min(variance), high.max(variance)));
        high <= EVEN_VARIANCES * low
    });
    // The dynamics alone reach a loose tolerance. For a tight one they need only find the supports.
    let (loose, near) = (!polish && best.tolerance >= 1e-5, best.tolerance * 0.98);
    let guess = match &operator {
        Operator::Dense(matrix) if even && loose => regret_matching::play(best, matrix, near, 5000),
        Operator::Dense(matrix) if even => {
            regret_matching::play(best, matrix, 1e-7, (short / 8).clamp(100, 400))
        }
        Operator::Dense(_) => Halpern::new(&operator, &variances).run(
            best,
            if polish { 0.0 } else { near },
            (short / 3).clamp(150, 1000),
        ),
        Operator::Sparse { .. } => {
            return solve_sparse(best, Halpern::new(&operator, &variances), &variances, polish);
        }
    };
    drop(operator);
    if polish || !best.is_solved() {
        pivot(
            best,
            WorkingSet::around(guess, &variances),
            polish,
            if even { Scaling::None } else { Scaling::Both },
            usize::MAX,
        );
    }
}

fn solve_sparse(best: &mut Incumbent, mut dynamics: Halpern, variances: &[Vec<f64>; 2], polish: bool) {
    let (mut iterations, mut stalls) = (2000, 0);
    while stalls < 3 && !best.monitor.stopped() {
        let before = best.gap();
        let mut set = WorkingSet::around(dynamics.run(best, best.tolerance * 0.98, iterations), variances);
        let fits = set.entries() <= LARGEST_SPARSE_BLOCK / 2;
        // As many steps again often reach rounding error, far sooner than pivots would.
        if fits && polish && best.is_solved() {
            set =
                WorkingSet::around(dynamics.run(best, best.rounding() * 0.1, dynamics.iterations), variances);
            if best.gap() <= best.rounding() {
                return;
            }
        }
        if fits && (polish || !best.is_solved()) && pivot(best, set, polish, Scaling::None, usize::MAX)
            || best.is_solved()
        {
            return;
        }
        stalls = if best.gap() > before * 0.7 { stalls + 1 } else { 0 };
        iterations *= 2;
    }
}

/// Grows and solves a working set. Returns whether that settled the game, or a stop was asked for.
fn pivot(
    best: &mut Incumbent,
    mut set: WorkingSet,
    polish: bool,
    mut scaling: Scaling,
    most_support: usize,
) -> bool {
    let (mut setbacks, mut rounds_past_tolerance) = (0, 0);
    for round in 0..1000 {
        if best.monitor.stopped() {
            best.cut_short = polish;
            return true;
        }
        let own_gap = set.solve(best, scaling);
        // One huge entry widens the range, so polishing judges the gap by the payoffs that are in play.
        let relative = best.gap() * best.game.range / (set.local_scale + f64::MIN_POSITIVE);
        rounds_past_tolerance += usize::from(relative <= best.tolerance);
        if best.is_solved() && (!polish || relative <= POLISHED || rounds_past_tolerance > 2) {
            return true;
        }
        let added = set.grow(own_gap.min(set.pair.width() * 0.25), round);
        if added == 0 || own_gap > 1e-7 * set.local_scale {
            (setbacks, scaling) = (setbacks + usize::from(added == 0), scaling.next());
        }
        if setbacks > if relative <= best.tolerance { 1 } else { 12 } {
            return best.is_solved();
        }
        if set.support() > most_support
            || round > most_support / 2
            || best.game.is_sparse() && set.entries() > LARGEST_SPARSE_BLOCK
        {
            return false;
        }
    }
    false
}
