//! `--sample`: a seeded draw that the families take turns in.

use repeval_core::Hasher;

use super::Candidate;

/// A task's place in the order of drawing.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    /// Each family gives one task in each round, while it has any.
    round: usize,
    family_lot: [u8; 32],
    place: usize,
}

/// `families` has each family's places among `candidates`. The sample is the start of one fixed
/// order, so a larger one holds a smaller one. Lots go by names, so moving a task changes nothing.
pub(super) fn draw<'a>(
    families: impl Iterator<Item = &'a [usize]>,
    candidates: &[Candidate],
    size: usize,
    seed: u64,
) -> Vec<usize> {
    let family_hasher = |place: usize| {
        let seeded = Hasher::default().bytes(seed.to_le_bytes());
        seeded.bytes(&candidates[place].family)
    };
    let lot = |place: &usize| family_hasher(*place).bytes(&candidates[*place].id).finish();

    let mut turns = Vec::new();
    for places in families {
        let mut places = places.to_vec();
        places.sort_by_cached_key(lot);
        for (round, place) in places.into_iter().take(size).enumerate() {
            turns.push(Turn {
                round,
                family_lot: family_hasher(place).finish(),
                place,
            });
        }
    }
    turns.sort_unstable();
    let mut drawn: Vec<usize> = turns.iter().take(size).map(|turn| turn.place).collect();
    drawn.sort_unstable();
    drawn
}
