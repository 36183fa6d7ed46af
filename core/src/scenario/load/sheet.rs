//! A matrix's rows from a CSV file, as a spreadsheet saves it.

use std::collections::BTreeMap;
use std::rc::Rc;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::limits::{MAX_FILE_BYTES, MAX_ITEMS};
use super::node::{Content, Node};
use super::place::{Place, Source};
use super::problem::{Problems, quoted};
use crate::text;

/// Each variable's value.
pub(super) type Row = BTreeMap<String, Rc<Node>>;

/// The first never occurs: a sheet of one column has no delimiter, and may leave its commas bare.
const DELIMITERS: [u8; 5] = [0x1f, b',', b';', b'\t', b'|'];
/// How far down the header may stand, under titles.
const MOST_TITLE_ROWS: usize = 20;

/// The columns `used` of the file `name`, which the scenario names at `at`.
pub(super) fn rows(at: &Place, name: &str, used: &[&str], problems: &mut Problems) -> Vec<Row> {
    let path = at.folder().join(name);
    let source = match text::read_file(&path, MAX_FILE_BYTES) {
        Ok(text) => Rc::new(Source::new(&path, &text)),
        Err(error) => {
            let help = "name a CSV file, from this file's folder";
            problems.error(at, format!("cannot read {}: {error}", quoted(name)), help);
            return Vec::new();
        }
    };
    let found = DELIMITERS.into_iter().find_map(|delimiter| {
        let mut records = records(&source.text, delimiter);
        let names_all =
            |row: &StringRecord| used.iter().all(|name| column(row, name).next().is_some());
        let header = records.by_ref().take(MOST_TITLE_ROWS).find(names_all)?;
        Some((header, records))
    });
    let Some((header, records)) = found else {
        let wanted = Vec::from_iter(used.iter().map(|name| quoted(name))).join(", ");
        let message = format!("{} has no header with all of {wanted}", quoted(name));
        problems.error(at, message, "each {{name}} in the scenario is the heading of a column");
        return Vec::new();
    };
    let place = |record: &StringRecord| {
        let after_last = record.position().map_or(0, |position| position.byte() as usize);
        let start = source.text.len() - source.text[after_last..].trim_start_matches('\n').len();
        let length = source.text[start..].lines().next().map_or(0, str::len);
        Place { source: source.clone(), span: start..start + length }
    };
    if let Some(twice) = used.iter().find(|name| column(&header, name).count() > 1) {
        problems.error(&place(&header), format!("two columns are {}", quoted(twice)), "rename one");
        return Vec::new();
    }
    let columns =
        Vec::from_iter(used.iter().flat_map(|&name| Some((name, column(&header, name).next()?))));
    let mut rows = Vec::new();
    let mut records = records
        .filter(|record| header.len() == 1 || *record != header)
        .take(MAX_ITEMS + 1)
        .peekable();
    while let Some(record) = records.next() {
        let place = place(&record);
        let rest = &source.text[place.span.start..];
        let empty = columns.iter().find(|(_, at)| record.get(*at).is_none_or(str::is_empty));
        if records.peek().is_none()
            && rest.trim().contains('\n')
            && rest.matches('"').count() % 2 == 1
        {
            problems.error(&place, "a quote in this row is never closed", "close it, or double it");
        } else if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            let help = "put quotes around a cell that holds the separator";
            problems.error(&place, "this row has more cells than the header", help);
        } else if let Some((name, _)) = empty {
            let help = "fill the cell in, or remove the row";
            problems.error(&place, format!("this row has no {}", quoted(name)), help);
        } else {
            let cell = |&(name, at): &(&str, usize)| (name.into(), cell(&place, &record[at]));
            rows.push(columns.iter().map(cell).collect());
        }
    }
    if rows.is_empty() && !problems.has_errors() {
        problems.error(&place(&header), "there is no row under this header", "add one");
    }
    rows
}

/// Those that are not blank.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = ReaderBuilder::new();
    reader.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
    let is_filled = |record: &StringRecord| record.iter().any(|cell| !cell.is_empty());
    reader.from_reader(text.as_bytes()).into_records().flatten().filter(is_filled)
}

/// The columns that are headed `name`, whatever the case and spacing.
fn column(header: &StringRecord, name: &str) -> impl Iterator<Item = usize> {
    let plain = |text: &str| {
        text.to_lowercase().replace(|c: char| c.is_whitespace() || "_-".contains(c), "")
    };
    let name = plain(name);
    header.iter().enumerate().filter(move |(_, cell)| plain(cell) == name).map(|(at, _)| at)
}

/// Always text, so that `no` and `007` stay as they are.
fn cell(place: &Place, text: &str) -> Rc<Node> {
    Rc::new(Node::new(place.clone(), Content::Scalar { text: text.into(), plain: false }))
}
