//! Which frames of a recording go to Whisper, and which go together.

use std::ops::Range;

const SURELY_SPEECH: f32 = 0.5;
const MAYBE_SPEECH: f32 = 0.3;
/// The shortest speech, in frames. A shorter burst is a click.
const FEWEST_FRAMES: usize = 2;
/// The frames that are kept on each side of speech, for soft beginnings and endings: 320 ms.
const MARGIN: usize = 10;
/// The longest window: 20 s. Whisper can take 30, but then runs out of tokens on dense speech.
const MOST_FRAMES: usize = 625;

/// The speech, by each frame's probability, as windows. A window's spans are joined end to end,
/// which shortens long silences; windows part at pauses.
pub(super) fn windows(probabilities: &[f32]) -> Vec<Vec<Range<usize>>> {
    let mut windows: Vec<Vec<Range<usize>>> = Vec::new();
    let mut room = 0;
    for span in speech(probabilities).into_iter().flat_map(|span| cut(span, probabilities)) {
        let length = span.len();
        match windows.last_mut().filter(|_| length <= room) {
            Some(window) => window.push(span),
            None => {
                windows.push(vec![span]);
                room = MOST_FRAMES;
            }
        }
        room -= length;
    }
    windows
}

fn speech(probabilities: &[f32]) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut end = 0;
    for run in probabilities.chunk_by(|a, b| (*a >= MAYBE_SPEECH) == (*b >= MAYBE_SPEECH)) {
        let start = end;
        end += run.len();
        if run.len() < FEWEST_FRAMES || run.iter().all(|&frame| frame < SURELY_SPEECH) {
            continue;
        }
        let span = start.saturating_sub(MARGIN)..(end + MARGIN).min(probabilities.len());
        match spans.last_mut() {
            Some(last) if last.end >= span.start => last.end = span.end,
            _ => spans.push(span),
        }
    }
    spans
}

/// Cuts a span that is too long where it is least like speech, leaving no scrap at either end.
fn cut(mut span: Range<usize>, probabilities: &[f32]) -> Vec<Range<usize>> {
    const SHORTEST: usize = MOST_FRAMES / 4;
    let mut pieces = Vec::new();
    while span.len() > MOST_FRAMES {
        let candidates = span.start + SHORTEST..(span.start + MOST_FRAMES).min(span.end - SHORTEST);
        let pause = candidates.rev().min_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b]));
        let pause = pause.expect("the span is longer than two shortest pieces");
        pieces.push(span.start..pause);
        span.start = pause;
    }
    pieces.push(span);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spans(runs: &[(usize, f32)]) -> Vec<Vec<(usize, usize)>> {
        let frames = Vec::from_iter(runs.iter().flat_map(|&(count, value)| vec![value; count]));
        let ends = |window: Vec<Range<usize>>| window.iter().map(|s| (s.start, s.end)).collect();
        windows(&frames).into_iter().map(ends).collect()
    }

    #[test]
    fn silence_doubt_and_a_click_give_no_window() {
        assert!(spans(&[(50, 0.0), (50, 0.4), (50, 0.0), (1, 0.9), (50, 0.0)]).is_empty());
    }

    #[test]
    fn a_long_gap_is_shortened_and_a_short_one_kept() {
        let runs = [(20, 0.9), (300, 0.0), (20, 0.9), (5, 0.0), (20, 0.9)];
        assert_eq!(spans(&runs), [[(0, 30), (310, 365)]]);
    }

    #[test]
    fn long_speech_is_cut_at_its_pause_and_nothing_is_lost() {
        assert_eq!(spans(&[(400, 0.9), (1, 0.4), (400, 0.9)]), [[(0, 400)], [(400, 801)]]);
        let unbroken = spans(&[(5000, 0.9)]).concat();
        assert!(unbroken.iter().all(|(start, end)| end - start <= MOST_FRAMES));
        assert_eq!(unbroken.iter().map(|(start, end)| end - start).sum::<usize>(), 5000);
    }
}
