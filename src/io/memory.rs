//! The one large allocation that a file is read into.

use bytemuck::Zeroable;

use super::Outcome;

/// Zeroed cells that take no memory until they are written.
pub fn zeroed<T: Zeroable>(rows: usize, columns: usize) -> Outcome<Vec<T>> {
    let cells = rows.checked_mul(columns).and_then(|count| bytemuck::try_zeroed_vec(count).ok());
    let mut cells =
        cells.ok_or(format!("{rows} rows of {columns} columns do not fit in memory"))?;
    prefer_huge_pages(&mut cells);
    Ok(cells)
}

/// Faulting in ordinary pages takes longer than copying a cached file into them.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(cells: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = cells.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = size_of_val(cells).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies within `cells`, and this advice changes none of its content.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}
