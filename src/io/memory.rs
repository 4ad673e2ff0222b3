//! The one large allocation that a file is read into.

use bytemuck::Zeroable;

use super::Outcome;

/// Zeroed cells that take no memory until they are written.
pub fn zeroed<T: Zeroable>(rows: usize, columns: usize) -> Outcome<Vec<T>> {
    let cells = rows.checked_mul(columns).and_then(|count| bytemuck::try_zeroed_vec(count).ok());
    let cells = cells.ok_or(format!("{rows} rows of {columns} columns do not fit in memory"))?;
    prefer_huge_pages(&cells);
    Ok(cells)
}

/// Makes room for `more` cells, of a file whose length is not known.
pub fn reserve<T>(cells: &mut Vec<T>, more: usize) -> Outcome<()> {
    if cells.capacity() - cells.len() < more {
        cells.try_reserve(more).map_err(|_| "does not fit in memory")?;
        prefer_huge_pages(cells);
    }
    Ok(())
}

/// Faulting in ordinary pages takes longer than copying a cached file into them.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(cells: &Vec<T>) {
    const PAGE: usize = 4096;
    let (start, bytes) = (cells.as_ptr().addr(), cells.capacity() * size_of::<T>());
    if bytes >= 4 << 20 {
        // Advice on only a part of the allocation would keep it from growing without a copy.
        let first_page = cells.as_ptr().cast_mut().with_addr(start / PAGE * PAGE);
        // SAFETY: this advice changes the content of no page.
        unsafe { libc::madvise(first_page.cast(), start % PAGE + bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &Vec<T>) {}
