//! Finding the lowest of many keys, again and again, with no branch to mispredict.

/// The key of a player that takes no part.
pub(super) const OUT: u64 = u64::MAX;

pub(super) struct Tournament {
    /// The winner under each node. Node 1 is the root, and the second half has the players.
    nodes: Vec<u64>,
}

impl Tournament {
    pub fn new(players: usize) -> Self {
        Self { nodes: vec![OUT; 2 * players.next_power_of_two()] }
    }

    #[inline(always)]
    pub fn lowest(&self) -> u64 {
        self.nodes[1]
    }

    /// Gives a player another key, and returns the lowest.
    #[inline(always)]
    pub fn set(&mut self, player: usize, mut key: u64) -> u64 {
        let nodes = &mut self.nodes[..];
        let mut node = nodes.len() / 2 + player;
        while node > 1 {
            nodes[node] = key;
            let rival = nodes[node ^ 1];
            key = std::hint::select_unpredictable(rival < key, rival, key);
            node /= 2;
        }
        nodes[1] = key;
        key
    }
}
