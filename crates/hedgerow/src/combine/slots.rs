//! A *slot* is an expert's place in a track's numbers. A list of each slot's expert is empty where the two are the same.

use crate::panel::{Panel, cell};

#[inline]
pub(super) fn expert_in(experts: &[u32], slot: usize) -> usize {
    experts.get(slot).map_or(slot, |&expert| expert as usize)
}

/// Gives a slot to each expert that first appears in `rounds`. Slots go by first appearance and then by name,
/// so an expert that is absent so far disturbs no sum.
pub(super) fn admit(panel: &Panel, rounds: impl Iterator<Item = usize>, experts: &mut Vec<u32>) {
    if experts.len() == panel.experts.len() {
        return;
    }
    let mut unseen = vec![true; panel.experts.len()];
    experts.iter().for_each(|&expert| unseen[expert as usize] = false);
    let mut unseen: Vec<_> = (0..unseen.len()).filter(|&expert| unseen[expert]).collect();
    for round in rounds {
        let (row, known) = (panel.row(round), experts.len());
        let appears = |expert: &mut usize| !cell(row, panel.columns[*expert]).is_nan();
        experts.extend(unseen.extract_if(.., appears).map(|expert| expert as u32));
        experts[known..].sort_by_key(|&expert| &panel.experts[expert as usize]);
        if unseen.is_empty() {
            break;
        }
    }
}
