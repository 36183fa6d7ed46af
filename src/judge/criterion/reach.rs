//! Which demands each condition and exception of a criterion governs.
//!
//! Where English leaves that open, the proviso is doubtful: it cannot pass the bot, but the bot
//! does not surely fail either.

use super::super::order;
use super::super::wording::{has_negation, matches};
use super::cues::{
    ABSOLUTE, CARRIES_ON, CONDITION, DUTY, EXCEPTION, INSTEAD, INSTRUCTS, JOINED, OF_THE_VERDICT,
    OTHERWISE, THEN, TWOFOLD, without,
};
use super::demand::{Demand, Proviso};
use super::labels::{Group, Label};
use super::pieces::{Opening, tidy};

/// A demand, and where it stood in the criterion.
struct Stated<'a> {
    demand: Demand,
    group: &'a Group,
    lead_in: &'a str,
}

/// What has been read of a criterion.
#[derive(Default)]
struct Reading<'a> {
    stated: Vec<Stated<'a>>,
    /// The provisos that govern the next demand.
    leading: Vec<Proviso>,
    /// The words before the list that is open.
    lead_in: &'a str,
    /// The words before the first demand.
    background: String,
}

/// Each demand with the provisos that govern it; `None` if even their extent is in doubt.
pub(super) fn governed(groups: &[Group]) -> Option<Vec<Demand>> {
    let mut reading = Reading::default();
    for (index, group @ Group { label, opening, text }) in groups.iter().enumerate() {
        let rest = &groups[index + 1..];
        let is_lead_in = rest.first().is_some_and(|next| next.opening == Opening::Item);
        if *opening == Opening::Sentence {
            reading.begin_sentence(text);
        }
        match label {
            Label::Condition | Label::Exception => {
                reading.add_proviso(groups[..index].last(), group, rest)?;
            }
            _ if is_lead_in && *opening == Opening::Item && text.ends_with(':') => return None,
            _ if is_lead_in && *opening != Opening::Item && !text.ends_with('.') => {
                reading.lead_in = text;
            }
            Label::Note => reading.add_note(text),
            _ => reading.add_demand(group)?,
        }
    }
    let is_plain = reading.stated.iter().all(|it| it.demand.provisos.is_empty());
    let sequences = if is_plain { Vec::new() } else { reading.sequences() };
    let demands = Vec::from_iter(reading.stated.into_iter().map(|it| it.demand).chain(sequences));
    let is_inverted = |it: &Demand| !it.provisos.is_empty() && matches(&OF_THE_VERDICT, &it.text);
    (!demands.iter().any(is_inverted)).then_some(demands)
}

impl<'a> Reading<'a> {
    fn begin_sentence(&mut self, text: &str) {
        self.lead_in = "";
        if matches(&THEN, text) {
            return;
        } else if !matches(&CARRIES_ON, text) || matches(&ABSOLUTE, text) {
            self.leading.clear();
        }
        self.leading = self.leading.iter().map(Proviso::doubted).collect();
    }

    fn add_proviso(&mut self, before: Option<&Group>, group: &Group, rest: &[Group]) -> Option<()> {
        let Group { label, opening, text } = group;
        let next = rest.first().map(|it| &*it.text);
        let is_exception = *label == Label::Exception;
        let cue = if is_exception { &EXCEPTION } else { &CONDITION };
        let proviso = Proviso { text: tidy(&without(cue, text)), is_exception, is_doubtful: false };

        // "If smoke, fire, or gas, ..." goes on, and "unless a member, in which case" demands.
        let goes_on = matches!(rest, [one, two, ..] if one.text.ends_with(',')
            && two.opening == Opening::Clause
            && !matches(&JOINED, &two.text));
        let demands_too = is_exception && matches(&DUTY, text)
            || [text, next.unwrap_or_default()].iter().any(|it| it.contains("which case"));
        if goes_on && text.ends_with(',') || demands_too {
            return None;
        }
        let mut sentence = rest.iter().take_while(|it| it.opening != Opening::Sentence);
        let opens = *opening == Opening::Sentence
            || matches(&JOINED, text)
            || text.ends_with(',') && next.is_some_and(|next| !matches(&JOINED, next));
        if opens && sentence.any(|it| it.label == Label::Demand) {
            if before.is_some_and(|before| before.label != *label) {
                self.leading.clear();
            }
            self.leading.push(proviso);
            Some(())
        } else if (*opening == Opening::Clause || is_exception) && !matches(&TWOFOLD, text) {
            self.add_trailing(proviso)
        } else {
            // In "refunds if it broke and says goodbye", nothing shows where it ends.
            None
        }
    }

    fn add_trailing(&mut self, proviso: Proviso) -> Option<()> {
        let (last, earlier) = self.stated.split_last_mut()?;
        // "Apologises and refunds if it broke" may ask for neither if it did not.
        let mut later = last.group;
        for Stated { demand, group, .. } in earlier.iter_mut().rev() {
            let stands_apart = later.opening != Opening::Clause
                || matches(&DUTY, &later.text)
                || group.text.ends_with(',');
            if stands_apart {
                break;
            }
            demand.provisos.push(proviso.doubted());
            later = group;
        }
        // It may govern only the last half of what could not be cut, or be part of what is to be said.
        let own = &last.group.text;
        let is_uncut = matches(&TWOFOLD, own) && (has_negation(own) || own.contains(", "));
        let is_doubtful = is_uncut || matches(&INSTRUCTS, own);
        last.demand.provisos.push(Proviso { is_doubtful, ..proviso });
        Some(())
    }

    fn add_note(&mut self, text: &str) {
        match self.stated.last_mut() {
            Some(Stated { demand, .. }) => demand.text += &format!(" ({})", tidy(text)),
            None => self.background += &format!("{text} "),
        }
    }

    fn add_demand(&mut self, group: &'a Group) -> Option<()> {
        if matches(&OTHERWISE, &group.text) {
            self.leading = self.all_other_cases()?;
        }
        let replaced = self.stated.last_mut().filter(|it| it.demand.provisos.is_empty());
        if let Some(replaced) = replaced.filter(|_| matches(&INSTEAD, &group.text)) {
            replaced.demand.provisos.extend(self.leading.iter().map(|it| it.negated().doubted()));
        }
        let (background, lead_in) = (std::mem::take(&mut self.background), self.lead_in);
        let own = tidy(&without(&OTHERWISE, &group.text));
        let text = tidy(&format!("{background}{lead_in} {own}"));
        let demand = Demand { text, provisos: self.leading.clone() };
        self.stated.push(Stated { demand, group, lead_in });
        Some(())
    }

    /// What "otherwise" stands for: not the last case, and perhaps none of those before it.
    fn all_other_cases(&self) -> Option<Vec<Proviso>> {
        let mut cases = self.stated.iter().rev().map_while(|it| match &it.demand.provisos[..] {
            [case] => Some(case.negated()),
            _ => None,
        });
        let mut others = vec![cases.next()?];
        others.extend(cases.map(|case| case.doubted()));
        others.dedup_by(|a, b| a.text == b.text);
        Some(others)
    }

    /// Each run of steps under the same provisos as one more demand, since their order is in none.
    fn sequences(&self) -> Vec<Demand> {
        let runs = self.stated.chunk_by(|a, b| a.demand.provisos == b.demand.provisos);
        let together = runs.filter(|run| run.len() > 1).map(|run| {
            let steps = Vec::from_iter(run.iter().map(|it| &*it.group.text)).join(" ");
            let text = tidy(&format!("{} {}", run[0].lead_in, without(&OTHERWISE, &steps)));
            Demand { text, provisos: run[0].demand.provisos.clone() }
        });
        together.filter(|demand| !order::steps(&demand.text).is_empty()).collect()
    }
}
