//! How large a table may be. `docs/tables.md` lists these limits.

use crate::Result;
use crate::error::refuse;
use crate::text::grouped;

pub(crate) const MOST_COLUMNS: usize = 250_000;
pub(crate) const MOST_ROWS: usize = 2_000_000_000;
pub(crate) const LONGEST_FIELD: usize = 1 << 20;
pub(crate) const LONGEST_ROW: usize = 32 << 20;

/// Real tables pack to between a half and a fiftieth of their size.
const MOST_EXPANSION: u64 = 200;
const ALWAYS_UNPACKED: u64 = 64 << 20;

/// Whether `packed` bytes may turn into `unpacked` bytes of text.
pub(crate) fn may_unpack(packed: u64, unpacked: u64) -> bool {
    unpacked <= ALWAYS_UNPACKED.max(packed.saturating_mul(MOST_EXPANSION))
}

pub(crate) const TOO_PACKED: &str = "it unpacks to more than 64 MB and 200 times its size, which is past the limit; \
                                     if it is a real table, save it as plain CSV";

pub(crate) fn check_shape(name: &str, rows: usize, columns: usize) -> Result<()> {
    for (count, most, what) in [(columns, MOST_COLUMNS, "columns"), (rows, MOST_ROWS, "rows")] {
        if count > most {
            refuse!("{name}: the table has more than {} {what}, which is the limit; split it", grouped(most));
        }
    }
    Ok(())
}
