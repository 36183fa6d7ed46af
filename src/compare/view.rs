//! A comparison for people: in the terminal, as Markdown, and as the view of its page.

use anstyle::AnsiColor;
use serde::Serialize;
use textwrap::core::display_width;

use super::{Comparison, Difference, Runs};
use crate::conversation::Message;
use crate::report::{clip, html, paint, shown};
use crate::suite::Conclusion;

/// Of each list, how many are shown with their replies.
const MOST_IN_FULL: usize = 20;
const MOST_ROWS: usize = 40;
const LONGEST_CELL: usize = 600;
const COLUMN: usize = 44;

#[derive(Serialize)]
pub(crate) struct ComparisonView {
    conclusion: Conclusion,
    headline: String,
    incomplete: bool,
    sections: Vec<Section>,
}

#[derive(Serialize)]
struct Section {
    title: &'static str,
    state: Conclusion,
    items: Vec<Item>,
}

#[derive(Serialize)]
struct Item {
    name: String,
    counts: String,
    notes: Vec<String>,
    /// Each turn, then and now.
    rows: Vec<[Vec<String>; 2]>,
}

impl ComparisonView {
    pub(crate) fn new(comparison: &Comparison) -> Self {
        use Conclusion::{Failed, NothingRan, Passed, Undecided};
        let lists = [
            ("newly failed", Failed, &comparison.newly_failed, true),
            ("slower", Failed, &comparison.slower, false),
            ("undecided", Undecided, &comparison.undecided, true),
            ("flaky", Undecided, &comparison.flaky, true),
            ("fixed", Passed, &comparison.fixed, true),
            ("still failing", NothingRan, &comparison.still_failing, false),
            ("gone", NothingRan, &comparison.gone, false),
            ("added", NothingRan, &comparison.added, false),
        ];
        let sections = lists.into_iter().filter(|list| !list.2.is_empty()).map(
            |(title, state, list, has_replies)| {
                let items = list
                    .iter()
                    .enumerate()
                    .map(|(at, it)| Item::new(it, has_replies && at < MOST_IN_FULL));
                Section { title, state, items: items.collect() }
            },
        );
        let sections = Vec::from_iter(sections);
        let counts =
            sections.iter().map(|section| format!("{} {}", section.items.len(), section.title));
        let counts = Vec::from_iter(counts.chain([format!("{} unchanged", comparison.unchanged)]));
        Self {
            conclusion: comparison.conclusion(),
            headline: counts.join(", "),
            incomplete: comparison.incomplete,
            sections,
        }
    }

    pub(crate) fn text(&self) -> String {
        let mut lines = Vec::new();
        for Section { title, state, items } in &self.sections {
            let color = match state {
                Conclusion::Failed => AnsiColor::Red,
                Conclusion::Passed => AnsiColor::Green,
                _ => AnsiColor::Yellow,
            };
            lines.push(paint(color, &title.to_uppercase()));
            for Item { name, counts, notes, rows } in items {
                lines.push(format!("  {name}  ({counts})"));
                lines.extend(notes.iter().map(|note| format!("    {note}")));
                let head =
                    (!rows.is_empty()).then(|| [vec!["old".to_owned()], vec!["new".to_owned()]]);
                lines.extend(head.iter().chain(rows).flat_map(side_by_side));
            }
            lines.push(String::new());
        }
        lines.extend(self.incomplete.then(|| "the new folder holds only a part of its run".into()));
        lines.push(self.headline.clone());
        lines.join("\n") + "\n"
    }

    pub(crate) fn markdown(&self) -> String {
        // In a code span, a bot's words can neither format, link nor mention anyone.
        let code = |text: &String| format!("`{}`", text.replace('`', "'").replace('|', "¦"));
        let mut lines = vec![format!("### voxcheck: {}", self.headline)];
        lines.extend(
            self.incomplete.then(|| "\nThe new folder holds only a part of its run.".into()),
        );
        for Section { title, items, .. } in &self.sections {
            lines.push(format!("\n#### {}{}", title[..1].to_uppercase(), &title[1..]));
            for Item { name, counts, notes, rows } in items {
                lines.push(format!("\n**{}** ({counts})\n", code(name)));
                lines.extend(notes.iter().map(|note| format!("- {}", code(note))));
                lines.extend((!rows.is_empty()).then(|| "\n| Old | New |\n|---|---|".into()));
                for row in rows {
                    let [old, new] = row
                        .each_ref()
                        .map(|cell| Vec::from_iter(cell.iter().map(code)).join("<br>"));
                    lines.push(format!("| {old} | {new} |"));
                }
            }
        }
        lines.join("\n") + "\n"
    }

    pub(crate) fn page(&self) -> String {
        html::render("compare.html", self)
    }
}

impl Item {
    fn new(Difference { scenario, bot, old, new, rises }: &Difference, has_replies: bool) -> Self {
        let rate = |runs: &Option<Runs>| match runs {
            Some(Runs { tally, .. }) => {
                format!("{}/{}", tally.passed, tally.decided() + tally.errors)
            }
            None => "none".into(),
        };
        let mut notes = Vec::from_iter(rises.iter().map(|it| {
            format!(
                "turn {}: {} from {:.0} to {:.0}",
                it.turn_index, it.measure, it.old_ms, it.new_ms
            )
        }));
        let reason = [new, old].into_iter().flatten().find_map(|runs| runs.reason.as_deref());
        notes.extend(reason.filter(|_| rises.is_empty()).map(|reason| clip(reason, LONGEST_CELL)));
        let [then, now] = [old, new].map(|runs| runs.as_ref().map(turns).unwrap_or_default());
        let count = if has_replies { then.len().max(now.len()).min(MOST_ROWS) } else { 0 };
        let row = |at: usize| [&then, &now].map(|turns| turns.get(at).cloned().unwrap_or_default());
        Self {
            name: shown(&bot.as_ref().map_or(scenario.clone(), |bot| format!("{bot}  {scenario}"))),
            counts: format!("passed {}, and now {}", rate(old), rate(new)),
            notes,
            rows: (0..count).map(row).collect(),
        }
    }
}

/// Each of the caller's turns with what followed it, a line for each message.
fn turns(runs: &Runs) -> Vec<Vec<String>> {
    let line = |message: &Message| match message {
        Message::User { content } => format!("caller: {content}"),
        Message::Assistant { content } => format!("bot: {content}"),
        Message::ToolCall { name, arguments, .. } => {
            format!("tool: {name} {}", serde_json::json!(arguments))
        }
    };
    let turns = runs.conversation.chunk_by(|_, next| !matches!(next, Message::User { .. }));
    turns.map(|turn| turn.iter().map(|it| clip(&line(it), LONGEST_CELL)).collect()).collect()
}

fn side_by_side(row: &[Vec<String>; 2]) -> Vec<String> {
    let options = textwrap::Options::new(COLUMN).subsequent_indent("  ");
    let [old, new] = row
        .each_ref()
        .map(|cell| Vec::from_iter(cell.iter().flat_map(|it| textwrap::wrap(it, &options))));
    let line = |at: usize| {
        let [old, new] = [&old, &new].map(|cell| cell.get(at).map_or("", |line| line));
        let gap = " ".repeat(COLUMN.saturating_sub(display_width(old)));
        format!("    {old}{gap} │ {new}").trim_end().to_owned()
    };
    (0..old.len().max(new.len())).map(line).collect()
}
