//! A daily job for many series: one panel a day, yesterday's outcomes with it, and one state file.

use hedgerow::Rule;
use hedgerow::combine::state::{CombinerState, Delivery, Outcome};
use hedgerow::combine::{Layout, Panel};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("stores.state");
    let series = ["north", "south", "west"].map(String::from);
    let layout = Layout::new(["flat", "lagged"], [1; 3]);
    let sales = |store: usize, day: i64| 100.0 + 10.0 * (day as f64 / 4.0 + store as f64).sin();

    for day in 1..=30 {
        let mut state =
            if path.exists() { CombinerState::load(&path)? } else { CombinerState::new(Rule::Auto)? };
        let (forecasts, times) = ([0, 1, 2].map(|store| [100.0, sales(store, day - 1)]), [day; 3]);
        let panel = Panel::new(&layout, forecasts.as_flattened(), &[f64::NAN; 3])?.with_times(&times)?;
        let outcomes = [0, 1, 2].map(|store| vec![Outcome::new(day - 1, sales(store, day - 1))]);
        let delivery = Delivery { series: &series, outcomes: &outcomes, ..Delivery::default() };
        let today = state.advance(&panel, delivery, Default::default())?;
        state.save(&path)?;
        if day % 10 == 0 {
            println!(
                "day {day}: {} outcomes came, forecasts {:.1?}",
                today.found.delivered, today.replay.combined
            );
        }
    }
    Ok(())
}
