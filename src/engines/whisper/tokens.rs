//! Text as Whisper's tokens.
//!
//! whisper.cpp's own tokenizer takes the longest token at each place. The model was trained on
//! byte-pair merges, and finds any other split of a rare word all but impossible.

use std::collections::HashMap;

use whisper_rs::{WhisperContext, WhisperError, WhisperTokenId};

pub(super) struct Tokenizer(HashMap<Vec<u8>, WhisperTokenId>);

impl Tokenizer {
    pub(super) fn of(context: &WhisperContext) -> Result<Self, WhisperError> {
        let entry = |token| Ok((context.token_to_bytes(token)?.to_vec(), token));
        (0..context.token_eot()).map(entry).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn encode(&self, text: &str) -> Vec<WhisperTokenId> {
        runs(text).into_iter().flat_map(|run| self.merged(run.as_bytes())).collect()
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

/// Runs of letters, of digits or of marks, each with the space or apostrophe before it.
fn runs(text: &str) -> Vec<&str> {
    let class = |it: char| (it.is_alphabetic(), it.is_numeric());
    let mut starts = vec![0];
    for (previous, (at, next)) in text.chars().zip(text.char_indices().skip(1)) {
        let joins = previous == ' ' || class(previous) == class(next) || previous == '\'' && next == 's';
        starts.extend((next == ' ' || !joins).then_some(at));
    }
    starts.push(text.len());
    starts.windows(2).map(|it| &text[it[0]..it[1]]).collect()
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
    }
}
