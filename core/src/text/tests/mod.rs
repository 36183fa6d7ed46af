mod compare;
mod demand;
mod pattern;
mod plain;
mod properties;
mod rewrite;
mod values;
mod written;

use crate::text::{self, Locale};

fn contains_spoken(transcript: &str, needle: &str) -> bool {
    text::contains_spoken(transcript, needle, Locale::default())
}

fn mentions(transcript: &str, needle: &str) -> bool {
    text::mentions(transcript, needle, Locale::default())
}
