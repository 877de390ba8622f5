//! One sort for all the crate's types. Each other one would add a kilobyte to the lite module.

/// It is stable.
pub(crate) fn sort_by_number<T>(items: &mut [T], mut number: impl FnMut(&T) -> i128) {
    if !items.is_sorted_by_key(&mut number) {
        items.sort_by_cached_key(number);
    }
}
