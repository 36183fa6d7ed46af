//! File names for runs, whatever their bots and scenarios are called.

use std::collections::{HashMap, HashSet};

/// Leaves room, within a file name's 255 bytes, for a number and the longest suffix.
const MAX_BYTES: usize = 200;

/// Hands out names that are safe in a path and differ even where letter case does not count.
#[derive(Default)]
pub(super) struct FileNames {
    taken: HashSet<String>,
    clashes: HashMap<String, usize>,
}

impl FileNames {
    /// `wanted` itself if it is an ordinary name and is free.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let base = safe(wanted);
        let mut file_name = base.clone();
        while !self.taken.insert(file_name.to_lowercase()) {
            let count = self.clashes.entry(base.to_lowercase()).or_insert(1);
            *count += 1;
            file_name = format!("{base}-{count}");
        }
        file_name
    }
}

fn safe(name: &str) -> String {
    let keeps = |at: usize, c: char| c.is_alphanumeric() || (at > 0 && "-. +,=@".contains(c));
    let mut file_name: String =
        name.char_indices().map(|(at, c)| if keeps(at, c) { c } else { '_' }).collect();
    file_name.truncate(file_name.floor_char_boundary(MAX_BYTES));
    if file_name.is_empty() { "_".to_owned() } else { file_name }
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use super::*;

    #[test]
    fn ordinary_names_are_kept() {
        for name in ["voice_bot.py__capital__germany__002", "gpt-4.1 mini", "réservation"] {
            assert_eq!(FileNames::default().claim(name), name);
        }
    }

    #[test]
    fn any_name_becomes_one_short_visible_path_component() {
        let long = "語".repeat(500);
        let names =
            ["", ".", "..", "../../x", "/etc", "-rf", "a\nb\0", "\x1b[2J", "'$(x)\"", &long];
        for name in names {
            let file_name = FileNames::default().claim(name);
            let parts: Vec<_> = Path::new(&file_name).components().collect();
            assert!(matches!(parts[..], [Component::Normal(_)]), "{file_name:?}");
            assert!(
                file_name.len() <= MAX_BYTES && !file_name.starts_with(['.', '-']),
                "{file_name:?}"
            );
            assert!(
                !file_name.contains(|c: char| c.is_control() || "'\"$".contains(c)),
                "{file_name:?}"
            );
        }
    }

    #[test]
    fn names_that_clash_are_numbered() {
        let mut file_names = FileNames::default();
        let got = ["a?b", "a*b", "A_b", "a_b-2"].map(|name| file_names.claim(name));
        assert_eq!(got, ["a_b", "a_b-2", "A_b-3", "a_b-2-2"]);
    }
}
