//! An MP4 track's edit list, which says what part of it is played. symphonia does not tell.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

/// The `start` of an edit that plays nothing, and only holds a track back against the others.
const EMPTY: i64 = -1;

/// One part of a track that is played.
pub(super) struct Edit {
    /// In the track's units of time.
    pub(super) start: u64,
    /// In the movie's units of time. Zero is to the end.
    pub(super) length: u64,
}

/// The edits of the track `id`, which may be none.
pub(super) fn edits(file: impl Read + Seek, id: u32) -> io::Result<Vec<Edit>> {
    let mut file = io::BufReader::new(file);
    let whole = 0..file.seek(SeekFrom::End(0))?;
    for track in boxes_at(&mut file, whole, &[b"moov", b"trak"])? {
        let Some(header) = boxes_at(&mut file, track.clone(), &[b"tkhd"])?.pop() else { continue };
        let width = time_width(&mut file, &header)?;
        file.seek_relative(2 * width as i64)?; // when it was made, and changed
        if number(&mut file, 4)? == u64::from(id) {
            let list = boxes_at(&mut file, track, &[b"edts", b"elst"])?.pop();
            return list.map_or(Ok(Vec::new()), |list| entries(&mut file, &list));
        }
    }
    Ok(Vec::new())
}

fn entries(file: &mut (impl Read + Seek), list: &Range<u64>) -> io::Result<Vec<Edit>> {
    let (width, mut edits) = (time_width(file, list)?, Vec::new());
    for _ in 0..number(file, 4)? {
        let (length, start, _speed) =
            (number(file, width)?, number(file, width)?, number(file, 4)?);
        let signed = if width == 4 { i64::from(start as i32) } else { start as i64 };
        edits.extend((signed != EMPTY).then_some(Edit { start, length }));
    }
    Ok(edits)
}

/// Where the body lies of each box that `path` leads to from `within`.
fn boxes_at(
    file: &mut (impl Read + Seek),
    within: Range<u64>,
    path: &[&[u8; 4]],
) -> io::Result<Vec<Range<u64>>> {
    let Some((wanted, rest)) = path.split_first() else { return Ok(vec![within]) };
    let (mut found, mut start) = (Vec::new(), within.start);
    while start + 8 <= within.end {
        file.seek(SeekFrom::Start(start))?;
        let (size, name) = (number(file, 4)?, number(file, 4)?);
        let (header, size) = match size {
            0 => (8, u64::MAX),
            1 => (16, number(file, 8)?),
            size => (8, size),
        };
        let end = start.saturating_add(size.max(header)).min(within.end);
        if name == u64::from(u32::from_be_bytes(**wanted)) {
            found.extend(boxes_at(file, start + header..end, rest)?);
        }
        start = end;
    }
    Ok(found)
}

/// Reads the version that `body` begins with, which sets how many bytes its times take.
fn time_width(file: &mut (impl Read + Seek), body: &Range<u64>) -> io::Result<usize> {
    file.seek(SeekFrom::Start(body.start))?;
    Ok(if number(file, 4)? >> 24 == 1 { 8 } else { 4 })
}

fn number(file: &mut impl Read, width: usize) -> io::Result<u64> {
    let mut bytes = [0; 8];
    file.read_exact(&mut bytes[8 - width..]).map(|()| u64::from_be_bytes(bytes))
}
