//! Memory whose size is known only within a step, taken from the stack.

/// More than this comes from the heap, if there is one.
const MOST_BYTES: usize = 256 << 10;

/// Calls `work` with `length` copies of `value`. It takes less than twice their room, and gives `None` if there is none.
#[inline]
pub fn with_room<U: Copy, R>(length: usize, value: U, work: impl FnOnce(&mut [U]) -> R) -> Option<R> {
    let mut work = Some(work);
    let mut result = None;
    find_room(length, value, &mut |room| result = work.take().map(|work| work(room)));
    result
}

fn find_room<U: Copy>(length: usize, value: U, work: &mut dyn FnMut(&mut [U])) {
    macro_rules! try_sizes {
        ($($size:literal)*) => {$(
            if const { $size * size_of::<U>() <= MOST_BYTES } && length <= $size {
                return on_stack::<U, $size>(length, value, work);
            }
        )*};
    }
    try_sizes!(2 4 8 16 32 64 128 256 512 1024 2048 4096 8192 16384 32768 65536);
    #[cfg(feature = "alloc")]
    work(&mut alloc::vec![value; length]);
}

/// Never inlined, so that only the size that is needed takes stack.
#[inline(never)]
fn on_stack<U: Copy, const SIZE: usize>(length: usize, value: U, work: &mut dyn FnMut(&mut [U])) {
    work(&mut [value; SIZE][..length]);
}

/// Splits `length` entries off the front of `room`.
#[inline]
pub fn take<'a, U>(room: &mut &'a mut [U], length: usize) -> &'a mut [U] {
    let (front, rest) = core::mem::take(room).split_at_mut(length);
    *room = rest;
    front
}
