//! Finds a class's dimensions, verifies a shattered tree, and learns labels within the bound that it proves.

use hedgerow::Monitor;
use hedgerow::concept::{Class, Learner, Soa, Wanted, dimensions};

fn main() -> hedgerow::Result<()> {
    // Hypothesis h says 1 for the multiples of h + 2.
    let class = Class::from_fn(20, 200, |hypothesis, point| point.is_multiple_of(hypothesis + 2))?;
    let monitor = Monitor::default();
    let found = dimensions(&class, Wanted::Both, &monitor);
    println!("Littlestone {}, VC {}", found.littlestone.lower, found.vc.lower);
    if let Some(tree) = found.tree()? {
        println!("A shattered tree of depth {} was verified.", tree.verify(&class)?);
    }

    let (mut learner, mut mistakes) = (Soa::new(&class, &monitor)?, 0.0);
    for point in 0..200 {
        let label = point % 6 == 0;
        mistakes += (learner.predict(&point)? - f64::from(label)).abs();
        learner.update(&point, label)?;
    }
    println!("The optimal learner's mistakes on the multiples of 6: {mistakes}");
    Ok(())
}
