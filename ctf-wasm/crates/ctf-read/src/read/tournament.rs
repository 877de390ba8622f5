//! Finding the lowest of many keys, again and again, with no branch to mispredict.

use std::hint::select_unpredictable;

/// A rank, with a tie-breaker in its low bits.
pub(super) type RankKey = i128;

/// The key of a player that takes no part.
pub(super) const OUT: RankKey = RankKey::MAX;

pub(super) struct Tournament {
    /// The winner under each node. Node 1 is the root, and the second half has the players.
    nodes: Vec<Halves>,
}

/// A key's high and low bits. The compiler would make a branch of a choice between whole keys.
#[derive(Clone, Copy)]
struct Halves(i64, u64);

impl Halves {
    #[inline(always)]
    fn of(key: RankKey) -> Self {
        Self((key >> 64) as i64, key as u64)
    }

    #[inline(always)]
    fn key(self) -> RankKey {
        RankKey::from(self.0) << 64 | RankKey::from(self.1)
    }
}

impl Tournament {
    pub fn new(players: usize) -> Self {
        Self { nodes: vec![Halves::of(OUT); 2 * players.next_power_of_two()] }
    }

    #[inline(always)]
    pub fn lowest(&self) -> RankKey {
        self.nodes[1].key()
    }

    /// Gives a player another key, and returns the lowest.
    #[inline(always)]
    pub fn set(&mut self, player: usize, key: RankKey) -> RankKey {
        let (nodes, mut key) = (&mut self.nodes[..], Halves::of(key));
        let mut node = nodes.len() / 2 + player;
        while node > 1 {
            nodes[node] = key;
            let rival = nodes[node ^ 1];
            let loses = (rival.0 < key.0) | (rival.0 == key.0) & (rival.1 < key.1);
            key = Halves(
                select_unpredictable(loses, rival.0, key.0),
                select_unpredictable(loses, rival.1, key.1),
            );
            node /= 2;
        }
        nodes[1] = key;
        key.key()
    }
}
