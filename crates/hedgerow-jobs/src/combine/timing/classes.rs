//! Checks that each event's rows are the probabilities of its classes, of which one came true.

use super::rounds::{Round, Rounds};
use crate::Result;
use crate::combine::layout::records::Records;
use crate::error::refuse;
use crate::table::Table;
use crate::text::{counted, quoted, short};

/// Rounding, and a bookmaker's margin, leave a sum this near to one.
const NEAR_ONE: f64 = 0.25;

/// Also scales each expert's probabilities to sum to one, and keeps the outcomes to score: 1 for each class that came
/// true, and none for the others.
pub(crate) fn check(table: &Table, records: &mut Records, rounds: &mut Rounds) -> Result<()> {
    let ((values, stride), finals) = (records.values(table), rounds.finals());
    let row = |round: usize| records.row(rounds.record(Round(round)));
    let event = |round: usize| (rounds.cutoffs[round], rounds.times[round], rounds.events[round][0]);
    let mut scaled = values.to_vec();
    let (mut forecasts, mut odd, mut lost) = (0, (0, None), (0, None));
    for track in &rounds.tracks {
        let all: Vec<_> = track.rounds.clone().collect();
        for classes in all.chunk_by(|&a, &b| event(a) == event(b)) {
            let mut came_true = classes.iter().filter(|&&round| finals[round] == 1.0);
            match (came_true.next(), came_true.next()) {
                (Some(&first), Some(&second)) => refuse!(
                    "{}: two classes of one event came true; correct one, or name the column that tells events apart with --event",
                    table.places(row(first), row(second))
                ),
                (None, _) if classes.iter().any(|&round| finals[round] == 0.0) => {
                    lost = (lost.0 + 1, lost.1.or(Some(classes[0])))
                }
                _ => {}
            }
            for (name, &column) in records.models() {
                let cells =
                    classes.iter().map(|&round| rounds.record(Round(round)).index() * stride + column);
                let given = cells.clone().map(|cell| values[cell]);
                let Some(sum) = given.filter(|value| !value.is_nan()).reduce(|sum, value| sum + value) else {
                    continue;
                };
                forecasts += 1;
                cells.for_each(|cell| scaled[cell] = values[cell].max(0.0) / sum);
                if (sum - 1.0).abs() > NEAR_ONE {
                    odd = (odd.0 + 1, odd.1.or(Some((classes[0], name, sum))));
                }
            }
        }
    }
    let mut warnings = Vec::new();
    if let (count, Some((round, name, sum))) = odd {
        let example = format!(
            "{}: the probabilities that {} gives this event sum to {}",
            table.place(row(round)),
            quoted(name),
            short(sum)
        );
        if 2 * count > forecasts {
            refuse!(
                "{example}, and most others are far from 1 too; give a row for each class, with a probability from 0 to 1, and check --event"
            );
        }
        warnings.push(format!("{example}; {} far from 1 in all, and scaled to it", counted(count, "sum")));
    }
    if let (count, Some(round)) = lost {
        warnings.push(format!(
            "{}: none of this event's classes came true, so it was not learned from or scored ({} in all); give a row for each class",
            table.place(row(round)),
            counted(count, "event")
        ));
    }
    rounds.scored = finals.iter().map(|&outcome| if outcome == 1.0 { 1.0 } else { f64::NAN }).collect();
    rounds.warnings.extend(warnings);
    records.own_values = Some((scaled, stride));
    Ok(())
}
