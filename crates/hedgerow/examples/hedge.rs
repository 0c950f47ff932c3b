//! Splits traffic among routes: with Hedge, which sees every route's delay, and with a bandit, which sees only one.

use hedgerow::allocate::{Bandit, Hedge, Tuning};

fn main() -> hedgerow::Result<()> {
    let routes = ["north", "south", "tunnel"];
    let delays = |round: u32| [0.5, 0.2 + 0.1 * f64::from(round % 3), 0.8 * f64::from(round % 2)];
    let (mut hedge, mut bandit) = (Hedge::new(routes, Tuning::Anytime)?, Bandit::new(routes, (0.0, 1.0), 7)?);
    for round in 0..1000 {
        hedge.update(&delays(round))?;
        let decision = bandit.choose()?;
        bandit.reward(decision.id, 1.0 - delays(round)[decision.arm])?;
    }
    let record = hedge.record();
    println!(
        "Hedge: weights {:.2?}, regret {:.1}, bound {:.1?}",
        hedge.weights(),
        record.regret,
        record.bound
    );
    println!("Bandit: weights {:.2?}", bandit.weights());
    Ok(())
}
