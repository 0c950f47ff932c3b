//! Combines a backtest of several series, and scores the result against the experts and their mean.

use hedgerow::Settings;
use hedgerow::combine::{Layout, Panel, replay};
use hedgerow::score::{Forecaster, Junk, Scoring, compare};

fn main() -> hedgerow::Result<()> {
    let (stores, days) = (20, 100);
    let (mut forecasts, mut outcomes, mut times) = (Vec::new(), Vec::new(), Vec::new());
    for store in 0..stores {
        let sales = |day: i64| 50.0 + store as f64 + 10.0 * (day as f64 * 0.9 + store as f64).sin();
        for day in 0..days as i64 {
            forecasts.extend([sales(day - 1), sales(day - 7), 55.0 + store as f64]);
            outcomes.push(sales(day));
            times.push(day);
        }
    }
    let layout = Layout::new(["yesterday", "last week", "flat"], vec![days; stores]);
    let panel = Panel::new(&layout, &forecasts, &outcomes)?.with_times(&times)?;
    let settings = Settings::default();
    let result = replay(&settings, &panel, Default::default())?;

    let junk = Junk::default();
    let card = compare(&Scoring::new(&settings, panel, &result.combined, &junk), false, &Default::default())?;
    let scores = card.expect("there are point forecasts").overall;
    for (at, name) in panel.experts.iter().enumerate() {
        println!("{name:>10}: RMSE {:.3}", scores.of(Forecaster::Expert(at)).rmse());
    }
    println!("      mean: RMSE {:.3}", scores.of(Forecaster::Mean).rmse());
    println!("  combined: RMSE {:.3}", scores.of(Forecaster::Combined).rmse());
    Ok(())
}
