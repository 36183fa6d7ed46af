//! Where the pieces of a phone number or a spelled code run together.

use crate::text::lexeme::is_hyphen;
use crate::text::locale::Language;
use crate::text::value::{Number, Scope, Token, Value};

/// From this count, digits with a pause among them are one number: not so "It is 20. 25 are left".
const LONG_NUMBER: usize = 6;

/// How a token is joined to the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Joint {
    Space,
    /// The next group of a phone number, or the next letter of a code.
    Group,
    /// The next digit of a code of three or more single digits.
    InCode,
}

/// One for each token.
pub(super) fn joints(text: &str, tokens: &[Token], scope: Scope) -> Vec<Joint> {
    let is_letters = |token: &Token| {
        let source = &text[token.span.clone()];
        // A recognizer may write the code XKAEMO as "XK AE MO".
        let is_capitals = source.len() <= 4 && source.bytes().all(|byte| byte.is_ascii_uppercase());
        token.word().is_some_and(|word| {
            word.len() == 1 && word.as_bytes()[0].is_ascii_alphabetic()
                || scope == Scope::Compound && is_capitals
        })
    };
    let is_piece = |token: &Token| token.digits().is_some() || is_letters(token);
    let mut joints = Vec::with_capacity(tokens.len());
    for run in tokens.chunk_by(|one, next| is_piece(one) && is_piece(next) && may_pause(next)) {
        let digits: usize = run.iter().filter_map(Token::digits).map(str::len).sum();
        let spans_pauses = scope == Scope::Compound && (run.len() >= 3 || digits >= LONG_NUMBER);
        let goes_on = |one: &Token, next: &Token| {
            one.digits().is_some() == next.digits().is_some()
                && (spans_pauses || next.may_continue())
        };
        for string in run.chunk_by(goes_on) {
            let start = joints.len();
            joints.extend(joints_in_string(string));
            joints[start] = Joint::Space;
        }
    }
    joints
}

/// Where only some of a code's digits follow a pause, as in a phone number, those part its groups.
fn joints_in_string<'a>(string: &'a [Token]) -> impl Iterator<Item = Joint> + 'a {
    let is_digit = |token: &Token| token.digits().is_some_and(|digits| digits.len() == 1);
    string.chunk_by(move |one, next| is_digit(one) && is_digit(next)).flat_map(|run| {
        let follows_pause = |token: &Token| token.gap.contains(',') || !token.may_continue();
        let is_grouped = !run[1..].iter().all(follows_pause);
        let joint = move |token| match run.len() >= 3 && !(is_grouped && follows_pause(token)) {
            true => Joint::InCode,
            false => Joint::Group,
        };
        [Joint::Group].into_iter().chain(run[1..].iter().map(joint))
    })
}

/// Whether the gap before `token` is one that a recognizer writes for a pause.
fn may_pause(token: &Token) -> bool {
    token.gap.chars().all(|c| c.is_whitespace() || is_hyphen(c) || ",()–—.…;/".contains(c))
}

/// Makes digits of what a recognizer wrote otherwise in a phone number: "919.555 0142", "555 O142".
pub(super) fn restore_digits(tokens: &mut [Token], language: Language) {
    // Elsewhere "o" is a word.
    let is_english = language == Language::English;
    for index in 0..tokens.len() {
        let is_digits = |index: usize| tokens.get(index).is_some_and(|it| it.digits().is_some());
        let leads = is_digits(index + 1) && may_pause(&tokens[index + 1]);
        let follows = index > 0 && is_digits(index - 1) && may_pause(&tokens[index]);
        if leads && follows && is_english && tokens[index].word() == Some("o") {
            tokens[index].value = Value::Number(Number::decimal(0, ""));
        } else if let Value::Number(number) = &mut tokens[index].value
            && number.whole.len() == 3
            && (number.fraction.len() == 4 || number.fraction.len() == 3 && (leads || follows))
        {
            number.whole += &std::mem::take(&mut number.fraction);
        }
    }
}

/// Whether the token starts with the 1 of "+19195550142", which a check may leave out.
pub(super) fn has_country_code(tokens: &[Token], index: usize) -> bool {
    index > 0
        && matches!(tokens[index - 1].word(), Some("+" | "plus"))
        && tokens[index].digits().is_some_and(|digits| digits.starts_with('1'))
        && digits_ahead(&tokens[index..]) == 11
}

/// The count of digits in the string that `tokens` start with, up to more than a phone number has.
pub(super) fn digits_ahead(tokens: &[Token]) -> usize {
    let pieces = tokens.iter().take(16).map_while(|it| it.digits().filter(|_| may_pause(it)));
    pieces.map(str::len).sum()
}
