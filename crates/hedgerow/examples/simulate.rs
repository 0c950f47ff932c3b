//! Plays a learner of your own against an adversary, beside Hedge.

use hedgerow::allocate::{Hedge, Tuning};
use hedgerow::arena::{Player, Spiteful, play_actions};

/// Stays with an action until it loses, and then moves to the next.
struct LoseShift(Vec<f64>);

impl Player for LoseShift {
    fn allocation(&mut self) -> &[f64] {
        &self.0
    }

    fn learn(&mut self, losses: &[f64]) -> hedgerow::Result<()> {
        if self.0.iter().zip(losses).any(|(weight, loss)| weight * loss > 0.5) {
            self.0.rotate_right(1);
        }
        Ok(())
    }
}

fn main() -> hedgerow::Result<()> {
    let (mut own, mut hedge) =
        (LoseShift(vec![1.0, 0.0, 0.0]), Hedge::new(["a", "b", "c"], Tuning::Anytime)?);
    for (name, player) in [("Lose-shift", &mut own as &mut dyn Player), ("Hedge", &mut hedge)] {
        let played = play_actions(player, &mut Spiteful, 900, &Default::default())?;
        println!("{name} has a regret of {:.1} after 900 rounds.", played.last().regret);
    }
    Ok(())
}
