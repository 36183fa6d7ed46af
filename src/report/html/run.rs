//! One run on the page, in as much detail as the page still has room for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::latency::{self, Waterfall};
use super::page;
use super::saved::{SavedCall, SavedFailure, SavedRecord};
use super::sound::Sound;
use super::strip::{MOST_MARKS, Strip};
use super::transcript::{self, TranscriptRow};
use crate::store::StoreError;

/// The most markup for runs in detail. The runs after that get a line each.
const DETAIL_BYTES: usize = 8_000_000;
/// The most sound to play in a page.
const PLAYED_AUDIO: Duration = Duration::from_secs(15 * 60);
/// The most sound to read for waveforms, which is what takes time.
const DRAWN_AUDIO: Duration = Duration::from_secs(2 * 60 * 60);
const MOST_WATERFALLS: usize = 500;

pub(super) struct ListedRun {
    pub(super) record: SavedRecord,
    pub(super) call_dir: Option<PathBuf>,
    /// Whether another attempt at its scenario has already ended in the same way.
    pub(super) is_repeat: bool,
    pub(super) slowest_ms: Option<f64>,
}

/// What a page has taken in so far, and what it has had to leave out.
#[derive(Default, Serialize)]
pub(super) struct PageSpace {
    #[serde(skip)]
    spent: Spent,
    runs_in_brief: usize,
    calls_not_drawn: usize,
    calls_not_played: usize,
    calls_played_in_part: usize,
    /// Why each call that could not be read is not shown.
    #[serde(skip)]
    pub(super) unreadable: Vec<String>,
}

#[derive(Default)]
struct Spent {
    bytes: usize,
    played: Duration,
    drawn: Duration,
}

/// How a run is shown among the others.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Placement {
    pub(super) number: usize,
    pub(super) is_open: bool,
    pub(super) names_bot: bool,
    pub(super) names_attempt: bool,
}

#[derive(Serialize)]
struct RunView<'a> {
    run: &'a SavedRecord,
    placement: Placement,
    anchor: String,
    cause: Option<&'a SavedFailure>,
    slowest_ms: Option<f64>,
    detail: Option<Detail<'a>>,
}

#[derive(Serialize)]
struct Detail<'a> {
    started: String,
    turn_count: usize,
    strip: Option<&'a Strip>,
    /// Why there is no strip.
    absence: Option<&'a str>,
    rows: Vec<TranscriptRow<'a>>,
    rows_left_out: usize,
    waterfalls: Vec<Waterfall<'a>>,
    waterfalls_left_out: usize,
}

impl PageSpace {
    /// The markup of `run`, and the sound for the slot in that markup.
    pub(super) fn render(
        &mut self,
        run: &ListedRun,
        placement: Placement,
    ) -> (String, Option<Sound>) {
        let ListedRun { record, slowest_ms, .. } = run;
        let cause = record.deciding_failure();
        let brief = RunView {
            run: record,
            placement,
            anchor: record.anchor(),
            cause,
            slowest_ms: *slowest_ms,
            detail: None,
        };
        if self.spent.bytes >= DETAIL_BYTES {
            self.runs_in_brief += 1;
            return (page::render("run.html", &brief), None);
        }

        let call = run.call_dir.as_deref().map(|dir| self.open_call(record, dir));
        let absence = call.as_ref().and_then(|call| call.as_ref().err()).map(String::as_str);
        let opened = call.as_ref().and_then(|call| call.as_ref().ok());
        let (call, strip) = opened.map(|(call, strip)| (call, strip)).unzip();
        let timeline = call.map(|call| &call.timeline);
        let (rows, rows_left_out) = first(MOST_MARKS, transcript::rows(record, call, strip));
        let (waterfalls, waterfalls_left_out) =
            first(MOST_WATERFALLS, latency::waterfalls(record, timeline));
        let detail = Detail {
            started: page::date(record.started_at),
            turn_count: record.turn_count(),
            strip,
            absence,
            rows,
            rows_left_out,
            waterfalls,
            waterfalls_left_out,
        };
        let html = page::render("run.html", &RunView { detail: Some(detail), ..brief });
        self.spent.bytes += html.len();
        (html, strip.and_then(|strip| Some(strip.clip.as_ref()?.sound.clone())))
    }

    fn open_call(
        &mut self,
        record: &SavedRecord,
        dir: &Path,
    ) -> Result<(SavedCall, Strip), String> {
        if self.spent.drawn >= DRAWN_AUDIO {
            self.calls_not_drawn += 1;
            return Err("The page has no room for this call's timeline.".to_owned());
        }
        let read = || {
            let call = SavedCall::open(dir)?;
            let strip = Strip::new(record, &call, dir, PLAYED_AUDIO - self.spent.played)?;
            Ok((call, strip))
        };
        let (call, strip) = read().map_err(|error: StoreError| {
            self.unreadable.push(error.to_string());
            format!("This call could not be read: {error}")
        })?;
        self.spent.drawn += strip.recorded;
        match &strip.clip {
            Some(clip) => {
                self.spent.played += clip.sound.length();
                self.calls_played_in_part += usize::from(clip.is_part);
            }
            None => self.calls_not_played += usize::from(!strip.recorded.is_zero()),
        }
        Ok((call, strip))
    }
}

/// The first `most` of `items`, and how many more there were.
fn first<T>(most: usize, mut items: Vec<T>) -> (Vec<T>, usize) {
    let more = items.len().saturating_sub(most);
    items.truncate(most);
    (items, more)
}
