//! The constructive minimax theorem: the row player runs Hedge, and the column player replies as well as it can.
//! Their average strategies differ in value by at most the regret over the rounds, `√(ln n / 2T)`.

use super::certificate::{column_payoffs, greatest, least, row_payoffs};
use super::incumbent::Incumbent;
use crate::rule::{AnyRule, Hedge, Rate, RuleState, log_experts};
use crate::simd::add_to;

/// Returns the rounds played, and the bound on the gap after that many.
pub(super) fn play(best: &mut Incumbent) -> (u64, f64) {
    let game = best.game;
    if game.range == 0.0 {
        return (0, 0.0);
    }
    let log_experts = log_experts(game.rows);
    let horizon = (log_experts / (2.0 * best.tolerance * best.tolerance)).ceil().min(1e18);
    let rate = (8.0 * log_experts / horizon).sqrt();
    let rule = Hedge { rate: Rate::Fixed(rate / game.range), log_experts, discount: 1.0 };
    let mut hedge = RuleState::new(AnyRule::Hedge(rule), game.rows);
    let [mut rows, mut row_totals] = [0, 1].map(|_| vec![0.0; game.rows]);
    let [mut columns, mut column_totals, mut reply] = [0, 1, 2].map(|_| vec![0.0; game.columns]);
    let mut rounds = 0.0;
    while rounds < horizon {
        hedge.reweigh();
        let weights = hedge.weights();
        let payoffs = column_payoffs(game, weights);
        let worst = least(&payoffs);
        let column = payoffs.iter().position(|&payoff| payoff == worst).unwrap_or(0);
        reply[column] = 1.0;
        let gains = row_payoffs(game, &reply);
        (reply[column], columns[column], rounds) = (0.0, columns[column] + 1.0, rounds + 1.0);
        add_to(&mut rows, weights);
        add_to(&mut row_totals, &gains);
        add_to(&mut column_totals, &payoffs);
        hedge.update(&gains);
        let gap = (greatest(&row_totals) - least(&column_totals)) / rounds / game.range;
        if gap < best.tolerance * (1.0 - 1e-6) || best.monitor.stopped() {
            break;
        }
        if rounds % 16.0 == 0.0 {
            best.show("hedge", gap);
        }
    }
    best.offer("hedge", [rows, columns]);
    (rounds as u64, (log_experts / (rate * rounds) + rate / 8.0).min(1.0))
}
