//! Which levels of a pandas index tell series apart.

use super::vocabulary::says_horizon;
use crate::schema::timeline::holds_dates;
use crate::table::Table;
use crate::text::folded;

/// Those of the `free` levels that tell apart rows with the same `keys`. There are none if such rows share their outcome,
/// as they would under a level of horizons or models.
pub(super) fn series_levels(table: &Table, keys: &[usize], free: &[usize], target: usize) -> Vec<usize> {
    let (mut groups, mut levels) = (table.groups_by(keys.iter().copied()), Vec::new());
    for &level in free {
        let count = groups.first_rows.len();
        groups = groups.and(table.groups(level));
        levels.extend((groups.first_rows.len() > count).then_some(level));
    }
    let has_own_outcomes = |&level: &usize| {
        let others = table.groups_by(keys.iter().chain(&levels).copied().filter(|&other| other != level));
        let gap = |(row, &group): (usize, &u32)| {
            table.number(row, target) - table.number(others.first_rows[group as usize] as usize, target)
        };
        let is_delay = holds_dates(table, level) || says_horizon(&folded(&table.columns[level].name));
        !is_delay && others.of_row.iter().enumerate().map(gap).any(|gap| gap.abs() > 0.0)
    };
    if levels.iter().all(has_own_outcomes) { levels } else { Vec::new() }
}
