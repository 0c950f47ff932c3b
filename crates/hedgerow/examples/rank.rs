//! Ranks agents by their battles, with intervals.

use hedgerow::rank::{Meeting, Resampling, by_battles};

fn main() -> hedgerow::Result<()> {
    let names = ["turtle", "scout", "novice"];
    // Two agents, each one's wins, and their draws. The first and the last never met.
    let meetings = [Meeting::new([0, 1], [30.0, 18.0], 5.0), Meeting::new([1, 2], [25.0, 9.0], 2.0)];
    let ranking = by_battles(3, &meetings, Resampling { count: 1000, seed: 0 }, &Default::default())?;
    for (agent, name) in names.iter().enumerate() {
        let (rating, nash) = (ranking.ratings.values[agent], ranking.nash_ratings.values[agent]);
        let [low, high] = ranking.ratings.interval(agent).unwrap_or([rating; 2]);
        println!("{name}: {rating:.0} ({low:.0} to {high:.0}); wins {nash:.2} against the equilibrium");
    }
    Ok(())
}
