//! File names for runs, whatever their bots and scenarios are called.

use std::collections::{HashMap, HashSet};

/// Leaves room, within a file name's 255 bytes, for a number and the longest suffix.
const MAX_BYTES: usize = 200;

/// Hands out names that are safe in a path and differ even where letter case does not count.
#[derive(Default)]
pub(super) struct Stems {
    taken: HashSet<String>,
    clashes: HashMap<String, usize>,
}

impl Stems {
    /// `wanted` itself if it is an ordinary name and is free.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let base = safe(wanted);
        let mut stem = base.clone();
        while !self.taken.insert(stem.to_lowercase()) {
            let count = self.clashes.entry(base.to_lowercase()).or_insert(1);
            *count += 1;
            stem = format!("{base}-{count}");
        }
        stem
    }
}

fn safe(name: &str) -> String {
    let keeps = |at: usize, c: char| c.is_alphanumeric() || (at > 0 && "-. +,=@".contains(c));
    let mut stem: String =
        name.char_indices().map(|(at, c)| if keeps(at, c) { c } else { '_' }).collect();
    stem.truncate(stem.floor_char_boundary(MAX_BYTES));
    if stem.is_empty() { "_".to_owned() } else { stem }
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use super::*;

    #[test]
    fn ordinary_names_are_kept() {
        for name in ["voice_bot.py__capital__germany__002", "gpt-4.1 mini", "réservation"] {
            assert_eq!(Stems::default().claim(name), name);
        }
    }

    #[test]
    fn any_name_becomes_one_short_visible_path_component() {
        let long = "語".repeat(500);
        let names =
            ["", ".", "..", "../../x", "/etc", "-rf", "a\nb\0", "\x1b[2J", "'$(x)\"", &long];
        for name in names {
            let stem = Stems::default().claim(name);
            let parts: Vec<_> = Path::new(&stem).components().collect();
            assert!(matches!(parts[..], [Component::Normal(_)]), "{stem:?}");
            assert!(stem.len() <= MAX_BYTES && !stem.starts_with(['.', '-']), "{stem:?}");
            assert!(!stem.contains(|c: char| c.is_control() || "'\"$".contains(c)), "{stem:?}");
        }
    }

    #[test]
    fn names_that_clash_are_numbered() {
        let mut stems = Stems::default();
        let got = ["a?b", "a*b", "A_b", "a_b-2"].map(|name| stems.claim(name));
        assert_eq!(got, ["a_b", "a_b-2", "A_b-3", "a_b-2-2"]);
    }
}
