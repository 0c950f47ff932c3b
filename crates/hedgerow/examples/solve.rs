//! Solves a zero-sum game, and checks the answer without trusting the solver.

use hedgerow::game::{Game, Options, certify, solve};

fn main() -> hedgerow::Result<()> {
    // Rock, paper and scissors, where a win with rock pays double.
    let payoffs = [[0.0, -1.0, 2.0], [1.0, 0.0, -1.0], [-2.0, 1.0, 0.0]];
    let game = Game::dense(3, 3, payoffs.as_flattened())?;
    let solution = solve(&game, Options::default(), &Default::default())?;
    let proof = certify(&game, &solution.row_strategy, &solution.column_strategy)?;
    println!(
        "Play {:.2?}. The value lies from {:.1e} to {:.1e}.",
        solution.row_strategy, proof.lower, proof.upper
    );
    Ok(())
}
