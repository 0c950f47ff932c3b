//! A daily job: forecast today, learn when an outcome arrives, and keep the state in a file.

use hedgerow::{Combiner, Rule};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("demand.state");
    let demand = |day: i64| 100.0 + 10.0 * (day as f64 / 3.0).sin();

    for day in 1..=30 {
        let mut combiner = if path.exists() { Combiner::load(&path)? } else { Combiner::new(Rule::Auto)? };
        // Outcomes are reported two days late.
        if day > 2 {
            combiner.observe(day - 2, demand(day - 2))?;
        }
        let forecasts = [("flat", 100.0), ("lagged", demand(day - 2)), ("biased", demand(day) + 3.0)];
        let forecast = combiner.predict(day, &forecasts)?;
        combiner.save(&path)?;
        if let Some(forecast) = forecast.filter(|_| day % 10 == 0) {
            println!(
                "day {day}: forecast {forecast:.1}, demand {:.1}, weights {:.2?}",
                demand(day),
                combiner.weights()
            );
        }
    }
    Ok(())
}
