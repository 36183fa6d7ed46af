use std::io;

use crate::text::{has_words, printable, read_file};

fn read(bytes: &[u8], max_bytes: u64) -> io::Result<String> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, bytes)?;
    read_file(file.path(), max_bytes)
}

#[test]
fn a_byte_order_mark_chooses_the_encoding_and_is_dropped() {
    for bytes in
        [&b"\xc3\xa9"[..], b"\xef\xbb\xbf\xc3\xa9", b"\xff\xfe\xe9\x00", b"\xfe\xff\x00\xe9"]
    {
        assert_eq!(read(bytes, 5).unwrap(), "é");
    }
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    let error = read(b"a\r\nb\r\ncaf\xe9", 100).unwrap_err();
    assert_eq!(error.to_string(), "line 3 is not UTF-8 text; save the file as UTF-8");
    assert_eq!(read(b"a\0b\0", 100).unwrap_err().kind(), io::ErrorKind::InvalidData);
}

#[test]
fn a_file_past_the_limit_is_refused() {
    assert_eq!(read(b"abcd", 3).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
}

#[test]
fn only_letters_and_digits_are_words() {
    assert_eq!(["", "...", "🙂", " ?! "].map(has_words), [false; 4]);
    assert_eq!(["a", "7", "柏"].map(has_words), [true; 3]);
}

#[test]
fn printable_text_cannot_steer_a_terminal() {
    assert_eq!(
        printable("a\n\x1b[2J\u{9b}\u{202e}é \"柏\""),
        r#"a\n\u{1b}[2J\u{9b}\u{202e}é "柏""#
    );
}
