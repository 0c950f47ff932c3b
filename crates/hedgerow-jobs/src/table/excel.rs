//! Turns a worksheet into CSV text, so that titles, gaps and dirty cells are judged in one place.

use super::keys::{spell_instant, start_of_day};
use super::limits::{TOO_PACKED, may_unpack};
use crate::error::refuse;
use crate::text::{folded, listed, quoted};
use crate::{Error, Result};
use calamine::{CellErrorType, Data, DataRef, Reader, SheetType, SheetVisible, Sheets};
use std::fmt::Write;
use std::io::{Cursor, Read};

type Book<'a> = Sheets<Cursor<&'a [u8]>>;
/// Filled cells by row and column.
type Cells = Vec<((u32, u32), Data)>;
/// Stands for a formula that a script wrote and no spreadsheet has worked out.
const UNSAVED: Data = Data::Error(CellErrorType::GettingData);

/// The text of the sheet named, or else of the first that holds a table; and a remark if there are others.
pub(super) fn to_csv(name: &str, bytes: &[u8], sheet: Option<&str>) -> Result<(Vec<u8>, Option<String>)> {
    let damaged = |error| {
        Error::Input(format!(
            "{name}: the workbook cannot be read ({error}); save it again as .xlsx or CSV or, if it is a zip archive, unpack it"
        ))
    };
    let unpacked =
        zip::ZipArchive::new(Cursor::new(bytes)).ok().and_then(|archive| archive.decompressed_size());
    if unpacked.is_some_and(|size| !may_unpack(bytes.len() as u64, size.try_into().unwrap_or(u64::MAX))) {
        refuse!("{name}: {TOO_PACKED}");
    }
    let mut book: Book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))
        .map_err(|error| damaged(error.to_string()))?;
    let recalculates = recalculates_on_load(bytes);
    let worksheets = book.sheets_metadata().iter().filter(|found| found.typ == SheetType::WorkSheet);
    let names: Vec<_> = worksheets
        .filter(|found| sheet.is_some() || found.visible == SheetVisible::Visible)
        .map(|found| found.name.clone())
        .collect();
    for chosen in names.iter().filter(|found| sheet.is_none_or(|sheet| folded(sheet) == folded(found))) {
        let mut cells =
            filled_cells(&mut book, chosen, recalculates).map_err(|error| damaged(error.to_string()))?;
        cells.sort_by_key(|cell| cell.0);
        fill_merged(&mut book, chosen, &mut cells).map_err(|error| damaged(error.to_string()))?;
        let Some(&((last_row, _), _)) = cells.last() else { continue };
        // A cover sheet has words and a date or two.
        if sheet.is_none()
            && cells.iter().filter(|cell| is_number(&cell.1) || cell.1 == UNSAVED).nth(2).is_none()
            && has_later_cells(&mut book, &names, chosen)
        {
            continue;
        }
        // A last row with no numbers of its own holds totals, which are not needed.
        if !cells.iter().rev().take_while(|cell| cell.0.0 == last_row).any(|cell| is_number(&cell.1)) {
            cells.retain(|cell| cell.0.0 < last_row || cell.1 != UNSAVED);
        }
        if let Some(((row, column), _)) = cells.iter().find(|cell| cell.1 == UNSAVED) {
            refuse!(
                "{name}, row {}, column {}: this formula was saved without its value; open the workbook in a spreadsheet, and save it",
                row + 1,
                column + 1
            );
        }
        let width = cells.iter().map(|((_, column), _)| *column).max().unwrap_or(0);
        if !may_unpack(bytes.len() as u64, (u64::from(last_row) + 1) * (u64::from(width) + 1)) {
            refuse!("{name}: {TOO_PACKED}");
        }
        let remark = (names.len() > 1 && sheet.is_none()).then(|| {
            format!("{name}: read the sheet {}; --sheet chooses among {}", quoted(chosen), listed(&names))
        });
        return Ok((spell(&cells, width).into_bytes(), remark));
    }
    match sheet {
        Some(sheet) => refuse!(
            "{name}: no sheet named {} holds a table; set --sheet to one of {}",
            quoted(sheet),
            listed(&names)
        ),
        None => refuse!("{name}: the workbook is empty"),
    }
}

fn is_number(data: &Data) -> bool {
    matches!(data, Data::Float(_) | Data::Int(_))
}

fn has_later_cells(book: &mut Book, names: &[String], after: &String) -> bool {
    names
        .iter()
        .skip_while(|name| *name != after)
        .skip(1)
        .any(|name| filled_cells(book, name, false).is_ok_and(|cells| !cells.is_empty()))
}

/// Whether the workbook's writer says that its formulas have yet to be worked out.
fn recalculates_on_load(bytes: &[u8]) -> bool {
    let settings = || {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
        std::io::read_to_string(archive.by_name("xl/workbook.xml").ok()?.take(1 << 24)).ok()
    };
    settings()
        .is_some_and(|text| text.contains("fullCalcOnLoad=\"1\"") || text.contains("fullCalcOnLoad=\"true\""))
}

fn filled_cells(
    book: &mut Book,
    sheet: &str,
    recalculates: bool,
) -> std::result::Result<Cells, calamine::Error> {
    let mut cells = Vec::new();
    if let Sheets::Xlsx(book) = book {
        // A range would be dense, and one far cell would make it enormous.
        let mut reader = book.worksheet_cells_reader(sheet)?;
        let mut formulas = Vec::new();
        while let Some(cell) = reader.next_cell_with_formula_metadata()? {
            formulas.extend(cell.formula.is_some().then_some(cells.len()));
            let is_unsaved = cell.formula.is_some() && cell.value == DataRef::Empty;
            cells.push((cell.pos, if is_unsaved { UNSAVED } else { cell.value.into() }));
        }
        // Such a writer stores 0 for a formula, unless it is given the value.
        let is_stand_in = |&at: &usize| [UNSAVED, Data::Float(0.0), Data::Int(0)].contains(&cells[at].1);
        formulas.sort_by_key(|&at| cells[at].0.1);
        let columns = formulas.chunk_by(|&a, &b| cells[a].0.1 == cells[b].0.1);
        let stand_ins: Vec<_> =
            columns.filter(|column| recalculates && column.iter().all(is_stand_in)).flatten().collect();
        stand_ins.into_iter().for_each(|&at| cells[at].1 = UNSAVED);
    } else {
        let range = book.worksheet_range(sheet)?;
        let (top, left) = range.start().unwrap_or_default();
        cells.extend(
            range
                .used_cells()
                .map(|(row, column, data)| ((top + row as u32, left + column as u32), data.clone())),
        );
    }
    cells.retain(|cell| cell.1 != Data::Empty);
    Ok(cells)
}

/// A cell merged down a column, as pandas writes a repeated key, stands in each of its rows that holds anything.
fn fill_merged(book: &mut Book, sheet: &str, cells: &mut Cells) -> std::result::Result<(), calamine::Error> {
    // Finding the ranges takes a second pass over the sheet, and only a row that is short of cells can need them.
    if cells.chunk_by(|a, b| a.0.0 == b.0.0).map(<[_]>::len).is_sorted() {
        return Ok(());
    }
    let merged = match book {
        Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(sheet)?,
        Sheets::Xls(book) => book.merge_cells_by_sheet_name(sheet)?,
        _ => Vec::new(),
    };
    let mut rows: Vec<_> = cells.iter().map(|cell| cell.0.0).collect();
    rows.dedup();
    // Ranges cannot overlap in a sound file, and in a damaged one they must not multiply its size.
    let (mut copies, mut room) = (Vec::new(), 16 * cells.len());
    for range in merged.iter().filter(|range| range.start.1 == range.end.1) {
        let Ok(at) = cells.binary_search_by_key(&range.start, |cell| cell.0) else { continue };
        let below = rows[rows.partition_point(|&row| row <= range.start.0)..].iter();
        for &row in below.take_while(|&&row| row <= range.end.0).take(room) {
            copies.push(((row, range.start.1), cells[at].1.clone()));
            room -= 1;
        }
    }
    cells.append(&mut copies);
    cells.sort_by_key(|cell| cell.0);
    cells.dedup_by_key(|cell| cell.0);
    Ok(())
}

fn spell(cells: &Cells, last_column: u32) -> String {
    let (mut text, mut digits, mut line) = (String::new(), zmij::Buffer::new(), 0);
    for row in cells.chunk_by(|a, b| a.0.0 == b.0.0) {
        text.extend((line..row[0].0.0).map(|_| '\n'));
        let mut commas = 0;
        for ((_, column), data) in row {
            text.extend((commas..*column).map(|_| ','));
            commas = *column;
            let _ = match data {
                Data::String(string) => write!(text, "\"{}\"", string.replace('"', "\"\"")),
                Data::DateTime(moment) if moment.is_datetime() => {
                    text.write_str(&spell_moment(moment).unwrap_or_else(|| moment.to_string()))
                }
                Data::Float(value) if value.fract().abs() > 0.0 => {
                    let spelled = digits.format(*value);
                    // A fourth decimal keeps 1.234 from looking like a thousand.
                    let three =
                        spelled.as_bytes().iter().rev().nth(3) == Some(&b'.') && !spelled.contains('e');
                    text.write_str(spelled).and_then(|()| text.write_str(if three { "0" } else { "" }))
                }
                other => write!(text, "{other}"),
            };
        }
        text.extend((commas..last_column).map(|_| ',').chain(['\n']));
        line = row[0].0.0 + 1;
    }
    text
}

fn spell_moment(moment: &calamine::ExcelDateTime) -> Option<String> {
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let midnight = start_of_day(year.try_into().ok()?, month as i8, day as i8)?;
    let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
    Some(spell_instant(midnight + (seconds * 1000 + i64::from(milli)) * 1000, false))
}
