//! The sheets of an .xlsx file, read cell by cell so that a small file cannot ask for much memory.

use std::io::{Cursor, Read, Seek, SeekFrom};

use anyhow::{Context, Result};
use calamine::{Data, DataRef, Dimensions, Reader, SheetType, Xlsx};

use super::limits::{check_archive, check_cells, check_table, check_unpacked};
use super::table::TableRow;

const UNREADABLE: &str = "it is not a readable .xlsx workbook";
/// In Excel's count of days, the end of 9999.
const LAST_DAY: f64 = 2_958_466.0;
/// In bytes. A longer cell is someone's words, which were said once.
const LONGEST_MERGED_NAME: usize = 60;
/// A sound workbook is read twice: for its cells, and for which are merged.
const READINGS: usize = 4;
const SPARE_BYTES: usize = 16 << 10;

/// A workbook can list one large part as any number of sheets, so it may be read only so often.
struct ReadBudget<'a> {
    bytes: Cursor<&'a [u8]>,
    left: usize,
}

impl Read for ReadBudget<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        self.left =
            self.left.checked_sub(length).ok_or_else(|| std::io::Error::other("it lists one sheet many times"))?;
        Ok(length)
    }
}

impl Seek for ReadBudget<'_> {
    fn seek(&mut self, to: SeekFrom) -> std::io::Result<u64> {
        self.bytes.seek(to)
    }
}

/// Each sheet's name and its rows that hold anything, all of one width.
pub fn sheets(bytes: &[u8]) -> Result<Vec<(String, Vec<TableRow>)>> {
    check_archive(bytes, UNREADABLE)?;
    let mut workbook = Xlsx::new(ReadBudget { bytes: Cursor::new(bytes), left: READINGS * bytes.len() + SPARE_BYTES })
        .context(UNREADABLE)?;
    let listed = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = listed.map(|sheet| sheet.name.clone()).collect();
    let (mut sheets, mut text_bytes, mut earlier_cells) = (Vec::new(), 0, 0);
    for name in names {
        let mut reader = workbook.worksheet_cells_reader(&name).context(UNREADABLE)?;
        let (mut cells, mut rows, mut width, mut last_row) = (Vec::new(), 0, 0, None);
        while let Some(cell) = reader.next_cell().context(UNREADABLE)? {
            // Any number of cells may point to one long string.
            text_bytes += match cell.get_value() {
                DataRef::Empty => continue,
                DataRef::SharedString(text) => text.len() as u64,
                DataRef::String(text) => text.len() as u64,
                _ => 1,
            };
            let (row, column) = cell.get_position();
            rows += usize::from(last_row.replace(row) != Some(row));
            width = width.max(column as usize + 1);
            check_unpacked(text_bytes, bytes.len())?;
            check_table(rows, width, bytes.len())?;
            check_cells(earlier_cells + rows * width, bytes.len())?;
            cells.push(cell);
        }
        earlier_cells += rows * width;
        let rows = cells.chunk_by(|a, b| a.get_position().0 == b.get_position().0).map(|filled| {
            let mut cells = vec![String::new(); width];
            for cell in filled {
                cells[cell.get_position().1 as usize] = shown(cell.get_value());
            }
            TableRow { number: filled[0].get_position().0 as usize + 1, cells }
        });
        let mut rows: Vec<TableRow> = rows.collect();
        drop((cells, reader));
        fill_merged(&mut rows, workbook.merge_cells_by_sheet_name(&name).context(UNREADABLE)?, bytes.len())?;
        sheets.push((name, rows));
    }
    Ok(sheets)
}

/// As Excel would show it, but for dates and times, which are in ISO 8601.
fn shown(value: &DataRef<'_>) -> String {
    let DataRef::DateTime(moment) = value else { return Data::from(value.clone()).to_string() };
    let seconds = (moment.as_f64() * 86_400.0).round() as i64;
    let clock = |seconds: i64| format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if moment.is_duration() || !(1.0..LAST_DAY).contains(&moment.as_f64()) {
        return clock(seconds);
    }
    let (year, month, day, ..) = moment.to_ymd_hms_milli();
    let time = Some(seconds % 86_400).filter(|&seconds| seconds > 0).map(|seconds| format!(" {}", clock(seconds)));
    format!("{year}-{month:02}-{day:02}{}", time.unwrap_or_default())
}

/// A name that is merged down several rows holds for each of them.
fn fill_merged(rows: &mut [TableRow], regions: Vec<Dimensions>, file_bytes: usize) -> Result<()> {
    let mut filled = 0;
    for Dimensions { start: (top, column), end: (bottom, _) } in regions {
        let [first, end] =
            [top as usize, bottom as usize + 1].map(|row| rows.partition_point(|other| other.number <= row));
        let Some([source, below @ ..]) = rows.get_mut(first..end) else { continue };
        let Some(name) = source.cells.get(column as usize).filter(|cell| cell.len() <= LONGEST_MERGED_NAME) else {
            continue;
        };
        filled += below.len();
        check_cells(filled, file_bytes)?;
        below.iter_mut().for_each(|row| row.cells[column as usize].clone_from(name));
    }
    Ok(())
}
