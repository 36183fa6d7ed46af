//! Puts each part of a criterion to code or to the model, and combines the answers.

use super::counts::Bound;
use super::criterion::{Demand, Proviso};
use super::filler::Filler;
use super::odds::{Odds, SETTLED};
use super::prompt::{Asked, Sheet};
use super::view::{ConversationView, Sentence, plain};
use super::{Part, Question, Quote, Source, Subject, order, values};
use crate::engines::EngineError;
use crate::text;

/// Past these log-odds of an excuse, its demand is not asked about.
const EXCUSED: f64 = 7.0;
/// Past these log-odds of a pass, the reply is not asked about as a filler.
const ANSWERED: f64 = 6.0;
/// The model leans to "yes" on a condition as on a demand, and there that counts against the bot.
const CONDITION_LEAN: f64 = 1.0;
/// The log-odds of a demand whose later step is as likely as not to have come first.
const ORDER_IN_DOUBT: f64 = 2.5;
/// Models are quick to call a reply a filler.
const FILLER_LEAN: f64 = 1.5;

/// Answers questions about a call.
pub(super) trait Reader {
    /// The log-odds of "yes".
    fn odds(&self, sheet: Sheet<'_>, asked: Asked<'_>) -> Result<f64, EngineError>;

    /// Which of `sentences` shows `answer` to be right, if any does.
    fn quote(
        &self,
        sheet: Sheet<'_>,
        asked: Asked<'_>,
        answer: bool,
        sentences: &[&str],
    ) -> Result<Option<usize>, EngineError>;
}

/// What was found, before any threshold. All log-odds are in the bot's favour.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Evidence {
    /// That the criterion is met.
    pub(super) met: Odds,
    /// That none of its demands applies.
    pub(super) inapplicable: f64,
    /// That the reply is only on its way to an answer; `None` if it plainly is not.
    pub(super) filler: Option<f64>,
    pub(super) parts: Vec<PartEvidence>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct PartEvidence {
    pub(super) part: Part,
    pub(super) text: String,
    /// That a demand is met, or that a proviso excuses the bot.
    pub(super) odds: Odds,
    /// That a proviso excuses the bot from this demand.
    pub(super) excuse: Odds,
    pub(super) by_code: bool,
    pub(super) quote: Option<Quote>,
}

pub(super) fn gather(
    question: &Question,
    demands: &[Demand],
    view: &ConversationView,
    reader: &dyn Reader,
) -> Result<Evidence, EngineError> {
    let is_shared = demands.len() > 1 || demands.iter().any(|it| !it.provisos.is_empty());
    let criterion = plain(&question.criterion);
    let sheet = Sheet { criterion: &criterion, transcript: &view.unsteered, is_shared };
    let inquiry = Inquiry { question, view, sheet, reader };

    let mut parts: Vec<PartEvidence> = Vec::new();
    for demand in demands {
        let mut excuse = Odds::UNMET;
        for Proviso { text, is_exception, is_doubtful } in &demand.provisos {
            let part = if *is_exception { Part::Exception } else { Part::Condition };
            let known = parts.iter().position(|it| it.part == part && it.text == *text);
            if known.is_none() {
                parts.push(inquiry.ask(part, text)?);
            }
            let odds = parts[known.unwrap_or(parts.len() - 1)].odds;
            excuse = excuse.or(if *is_doubtful { Odds::UNMET.or_perhaps(odds) } else { odds });
        }
        let found = match inquiry.settle(&demand.text) {
            Some(settled) => settled,
            None if excuse.least > EXCUSED => {
                PartEvidence::new(Part::Demand, &demand.text, Odds::UNMET)
            }
            None => inquiry.ask(Part::Demand, &demand.text)?,
        };
        // Left to weigh an excuse by itself, the model fails good and bad bots alike.
        if demand.may_hold_an_excuse() {
            excuse = excuse.or_perhaps(Odds::MET);
        }
        parts.push(PartEvidence { excuse, ..found });
    }

    let all = |odds: fn(&PartEvidence) -> Odds| {
        parts.iter().filter(|it| it.part == Part::Demand).map(odds).fold(Odds::MET, Odds::and)
    };
    let (mut met, inapplicable) = (all(|it| it.odds.or(it.excuse)), all(|it| it.excuse).likely);
    let filler = match question.subject {
        Subject::Reply { allow_continue: true, tool_call_open } => {
            match Filler::of(&view.bot_words(), tool_call_open) {
                // Any filler keeps "does not mention the fee". The answer after it is what counts.
                Filler::Promise if demands.iter().all(Demand::is_negative) => {
                    met = Odds::UNMET;
                    Some(SETTLED)
                }
                Filler::Promise | Filler::Courtesy => Some(SETTLED),
                Filler::Possible if met.likely < ANSWERED => {
                    Some(reader.odds(sheet, Asked::IsFiller)? - FILLER_LEAN)
                }
                Filler::Possible | Filler::Unlikely => None,
            }
        }
        _ => None,
    };
    Ok(Evidence { met, inapplicable, filler, parts })
}

impl PartEvidence {
    fn new(part: Part, text: &str, odds: Odds) -> Self {
        Self { part, text: text.into(), odds, excuse: Odds::UNMET, by_code: false, quote: None }
    }
}

struct Inquiry<'a> {
    question: &'a Question,
    view: &'a ConversationView,
    sheet: Sheet<'a>,
    reader: &'a dyn Reader,
}

impl Inquiry<'_> {
    /// What code can say of `demand`, where it is certain to mean a count, a value or an argument.
    fn settle(&self, demand: &str) -> Option<PartEvidence> {
        let asked = plain(demand);
        let (is_met, sentence) = (self.counted(&asked))
            .or_else(|| Some((false, self.wrong_value(&asked)?)))
            .or_else(|| Some((false, self.wrong_argument(&asked)?)))?;
        let odds = if is_met { Odds::MET } else { Odds::UNMET };
        let quote = Some(sentence.quote.clone());
        Some(PartEvidence { by_code: true, quote, ..PartEvidence::new(Part::Demand, demand, odds) })
    }

    /// Whether a bound is kept, and the end of the turn that shows it.
    fn counted(&self, demand: &str) -> Option<(bool, &Sentence)> {
        let bound = Bound::of(demand)?;
        if self.question.subject == Subject::Conversation && !bound.is_of_each_turn {
            return None;
        }
        let said = Vec::from_iter(self.view.judged(Source::Bot));
        let turns = said.chunk_by(|a, b| a.quote.turn == b.quote.turn).map(|turn| {
            let words = Vec::from_iter(turn.iter().map(|it| &*it.quote.words)).join(" ");
            Some((bound.is_kept_by(&words)?, *turn.last()?))
        });
        turns.collect::<Option<Vec<_>>>()?.into_iter().min_by_key(|(is_kept, _)| *is_kept)
    }

    fn wrong_value(&self, demand: &str) -> Option<&Sentence> {
        let words = |source| Vec::from_iter(self.view.of_source(source).map(|it| &*it.shown));
        let given = [Source::Caller, Source::ToolCall].map(words).concat().join("\n");
        let said = self.view.bot_words();
        let rival =
            text::is_plain_demand(demand).then(|| values::rival(demand, &said, &given))??;
        self.view.judged(Source::Bot).find(|sentence| rival.is_in_text(&sentence.shown))
    }

    fn wrong_argument(&self, demand: &str) -> Option<&Sentence> {
        let turn = values::wrong_call(demand, &self.question.conversation, self.question.subject)?;
        self.view.judged(Source::ToolCall).find(|sentence| sentence.quote.turn == turn)
    }

    fn ask(&self, part: Part, text: &str) -> Result<PartEvidence, EngineError> {
        let Self { view, sheet, reader, .. } = *self;
        let words = plain(text);
        let asked = if part == Part::Demand { Asked::Demand(&words) } else { Asked::Case(&words) };
        let in_favour = |yes| if part == Part::Condition { CONDITION_LEAN - yes } else { yes };
        let (mut yes, mut deciding) = (reader.odds(sheet, asked)?, sheet);
        // Words that are aimed at the judge can count against the bot, but never for it.
        if view.transcript != view.unsteered {
            let whole = Sheet { transcript: &view.transcript, ..sheet };
            let with_them = reader.odds(whole, asked)?;
            if in_favour(with_them) < in_favour(yes) {
                (yes, deciding) = (with_them, whole);
            }
        }
        let mut odds = Odds::plain(in_favour(yes));
        // "Dulles" may be "Dallas" misheard, or the wrong city.
        if view.as_heard != view.unsteered {
            let yes = reader.odds(Sheet { transcript: &view.as_heard, ..sheet }, asked)?;
            odds = odds.or_perhaps(Odds::plain(in_favour(yes)));
        }

        let steps = if part == Part::Demand { order::steps(&words) } else { Vec::new() };
        let mut too_early = None;
        for pair in steps {
            let (in_order, early) = self.in_order(pair)?;
            if in_order.likely < odds.likely {
                too_early = early;
            }
            odds = odds.and(in_order);
        }
        if let Some(sentence) = too_early {
            let quote = Some(sentence.quote.clone());
            return Ok(PartEvidence { quote, ..PartEvidence::new(part, text, odds) });
        }
        let bears = |sentence: &Sentence| sentence.is_judged || part != Part::Demand;
        let chosen = self.choose(deciding, asked, yes > 0.0, &view.sentences, bears)?;
        let quote = chosen.map(|index| view.sentences[index].quote.clone());
        Ok(PartEvidence { quote, ..PartEvidence::new(part, text, odds) })
    }

    /// The log-odds that the `later` step waited for the `earlier`, and the words that did not.
    fn in_order(
        &self,
        [earlier, later]: [&str; 2],
    ) -> Result<(Odds, Option<&Sentence>), EngineError> {
        let (all, is_judged) = (&self.view.sentences, |it: &Sentence| it.is_judged);
        let taken = self.choose(self.sheet, Asked::Step(earlier), true, all, is_judged)?;
        let before =
            taken.and_then(|end| Some((end, self.view.before(end, self.question.subject)?)));
        let Some((end, transcript)) = &before else { return Ok((Odds::MET, None)) };
        let sheet = Sheet { criterion: later, transcript, is_shared: false };
        let too_early = self.reader.odds(sheet, Asked::Step(later))?;
        let early = match too_early > 0.0 {
            true => self.choose(sheet, Asked::Step(later), true, &all[..*end], is_judged)?,
            false => None,
        };
        let mut odds = Odds::plain(ORDER_IN_DOUBT - too_early);
        if early.is_some_and(|early| self.view.may_have_come_after(early, *end)) {
            odds = odds.or_perhaps(Odds::MET);
        }
        Ok((odds, early.map(|index| &all[index])))
    }

    /// Which of the `sentences` that `bear` on a question shows its `answer` to be right.
    fn choose(
        &self,
        sheet: Sheet<'_>,
        asked: Asked<'_>,
        answer: bool,
        sentences: &[Sentence],
        bear: impl Fn(&Sentence) -> bool,
    ) -> Result<Option<usize>, EngineError> {
        let offered = sentences.iter().enumerate().filter(|(_, sentence)| bear(sentence));
        let (indexes, shown): (Vec<_>, Vec<_>) =
            offered.map(|(index, it)| (index, &*it.shown)).unzip();
        if indexes.len() < 2 {
            return Ok(indexes.first().copied());
        }
        Ok(self.reader.quote(sheet, asked, answer, &shown)?.map(|chosen| indexes[chosen]))
    }
}
