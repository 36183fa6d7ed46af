//! Text as Whisper's tokens.
//!
//! whisper.cpp's own tokenizer takes the longest token at each place. The model was trained on
//! byte-pair merges, and finds any other split of a rare word all but impossible.

use std::collections::HashMap;
use std::sync::LazyLock;

use fancy_regex::Regex;
use whisper_rs::{WhisperContext, WhisperError, WhisperTokenId};

pub struct Tokenizer(HashMap<Vec<u8>, WhisperTokenId>);

impl Tokenizer {
    pub fn of(context: &WhisperContext) -> Result<Self, WhisperError> {
        let entry = |token| Ok((context.token_to_bytes(token)?.to_vec(), token));
        (0..context.token_eot()).map(entry).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn encode(&self, text: &str) -> Vec<WhisperTokenId> {
        runs(text).flat_map(|run| self.merged(run.as_bytes())).collect()
    }

    /// A token's number is the rank of the merge that makes it.
    fn merged(&self, bytes: &[u8]) -> Vec<WhisperTokenId> {
        let mut cuts = Vec::from_iter(0..=bytes.len());
        loop {
            let pairs = cuts.windows(3).enumerate();
            let ranked = pairs.filter_map(|(at, it)| Some((self.0.get(&bytes[it[0]..it[2]])?, at)));
            let Some((_, at)) = ranked.min() else { break };
            cuts.remove(at + 1);
        }
        cuts.windows(2).filter_map(|it| self.0.get(&bytes[it[0]..it[1]]).copied()).collect()
    }
}

/// The runs that no merge crosses: letters, digits or marks, each with the space before it.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"'(?:[stmd]|re|ve|ll)| ?(?:\pL+|\pN+|[^\s\pL\pN]+)|\s")
            .expect("a valid pattern")
    });
    RUN.find_iter(text).flatten().map(|run| run.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_earliest_merge_wins_and_none_crosses_a_run() {
        let pieces = ["a", "b", "c", " ", "1", "bc", "ab", "c1", " a"];
        let tokenizer = Tokenizer(pieces.map(Vec::from).into_iter().zip(0..).collect());
        let split = tokenizer.encode("abc1 a").into_iter().map(|token| pieces[token as usize]);
        assert_eq!(Vec::from_iter(split), ["a", "bc", "1", " a"]);
        assert!(runs("I can't, O'Neil.").eq(["I", " can", "'t", ",", " O", "'", "Neil", "."]));
    }
}
