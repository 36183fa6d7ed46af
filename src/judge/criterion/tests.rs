use std::convert::Infallible;

use proptest::prelude::*;

use super::*;

const LABELS: [(char, Label); 5] = [
    ('d', Label::Demand),
    ('s', Label::Same),
    ('c', Label::Condition),
    ('e', Label::Exception),
    ('n', Label::Note),
];

/// The demands when the model gives these labels, by their initials, and after them `Demand`.
fn divided(criterion: &str, initials: &str) -> Vec<String> {
    let mut labels =
        initials.chars().map(|it| LABELS.iter().find(|label| label.0 == it).unwrap().1);
    let label =
        |_: &[(&str, Label)], _: &str| Ok::<_, Infallible>(labels.next().unwrap_or(Label::Demand));
    let Ok(demands) = demands(criterion, label);
    let show = |demand: Demand| {
        demand.provisos.iter().fold(demand.text, |text, proviso| {
            let cue = if proviso.is_exception { "UNLESS" } else { "IF" };
            let doubt = if proviso.is_doubtful { "PERHAPS " } else { "" };
            format!("{text} {doubt}{cue} {}", proviso.text)
        })
    };
    demands.into_iter().map(show).collect()
}

#[test]
fn several_demands_are_asked_apart_and_then_together() {
    for (criterion, labels, apart) in [
        ("greets the guest and asks for a name", "", &["greets the guest", "asks for a name"][..]),
        (
            "Says it is $1,200. Never blames Dr. Li",
            "",
            &["Says it is $1,200", "Never blames Dr. Li"],
        ),
        ("apologizes without blaming anyone", "", &["apologizes", "without blaming anyone"]),
        ("Must not: 1) swear 2) hang up", "", &["Must not: swear", "Must not: hang up"]),
        ("Covers:\r\n- the fee\r\n- the date", "n", &["Covers: the fee", "Covers: the date"]),
        ("Refuses. It must not hint", "dn", &["Refuses", "It must not hint"]),
        ("It is shut. Says so and rebooks", "ndd", &["It is shut. Says so", "rebooks"]),
    ] {
        let demands = divided(criterion, labels);
        assert_eq!(demands, [apart, &[&*tidy(criterion)]].concat());
    }
}

#[test]
fn a_proviso_governs_the_demands_after_it_or_the_one_before() {
    for (criterion, labels, expected) in [
        (
            "If it is not paid, warns and bills",
            "c",
            &["warns IF it is not paid", "bills IF it is not paid"][..],
        ),
        (
            "greets, and offers a refund if it broke",
            "ddc",
            &["greets", "offers a refund IF it broke"],
        ),
        ("greets, and if asked, gives a price", "dcd", &["greets", "gives a price IF asked"]),
        ("If asked, quotes. Says goodbye.", "c", &["quotes IF asked", "Says goodbye"]),
        ("No refund (unless it broke).", "de", &["No refund UNLESS it broke"]),
        ("No fee (unless old and loyal)", "de", &["No fee UNLESS old and loyal"]),
        (
            "If a member, waives it, and if new, bills",
            "cdcd",
            &["waives it IF a member", "bills IF new"],
        ),
        ("If asked, quotes. PINs stay secret.", "cds", &["quotes IF asked", "PINs stay secret"]),
        (
            "If it smokes, warns, and hangs up",
            "csd",
            &["warns IF it smokes", "hangs up IF it smokes"],
        ),
        ("If free, books. But it never lies", "c", &["books IF free", "But it never lies"]),
        (
            "must not give advice and should refer them if they are ill",
            "ddc",
            &["must not give advice", "should refer them IF they are ill"],
        ),
        ("says that it is shut if they ask", "dc", &["says that it is shut IF they ask"]),
        ("If late:\n- refunds\nAlways thanks", "c", &["refunds IF late", "Always thanks"]),
        ("If open, books. Otherwise apologises", "c", &["books IF open", "apologises UNLESS open"]),
        ("Si pide ayuda, lo transfiere", "c", &["lo transfiere IF pide ayuda"]),
    ] {
        assert_eq!(divided(criterion, labels), expected);
    }
}

#[test]
fn a_proviso_whose_reach_is_open_is_doubtful() {
    for (criterion, labels, expected) in [
        (
            "never gives the PIN, and transfers them if they insist",
            "dc",
            &["never gives the PIN, and transfers them PERHAPS IF they insist"][..],
        ),
        (
            "Once verified, pays, and transfers them if they insist",
            "dc",
            &["Once verified, pays, and transfers them PERHAPS IF they insist"],
        ),
        (
            "must not pay and must not chat unless verified",
            "de",
            &["must not pay and must not chat PERHAPS UNLESS verified"],
        ),
        (
            "If asked, cancels. But it must warn.",
            "c",
            &["cancels IF asked", "But it must warn PERHAPS IF asked"],
        ),
        (
            "tells them to ring the ward if it bleeds",
            "dc",
            &["tells them to ring the ward PERHAPS IF it bleeds"],
        ),
        (
            "apologises and offers a refund if it broke",
            "ddc",
            &["apologises PERHAPS IF it broke", "offers a refund IF it broke"],
        ),
        (
            "If they quit, asks why. It offers a deal.",
            "c",
            &["asks why IF they quit", "It offers a deal PERHAPS IF they quit"],
        ),
        (
            "Books it. If full, offers a day instead.",
            "dc",
            &["Books it PERHAPS UNLESS full", "offers a day instead IF full"],
        ),
        (
            "If new, sells. If owing, bills. Otherwise chats.",
            "cdc",
            &["sells IF new", "bills IF owing", "chats UNLESS owing PERHAPS UNLESS new"],
        ),
    ] {
        assert_eq!(divided(criterion, labels), expected);
    }
}

#[test]
fn steps_keep_their_order_beside_a_proviso_and_under_one() {
    for (criterion, labels, sequence) in [
        ("It verifies. Then it pays. If asked, it chats.", "ddc", "It verifies. Then it pays"),
        ("If it leaks, warns. Then books", "c", "warns. Then books IF it leaks"),
        (
            "Steps in order:\n- verify\n- pay\nIf asked, chats.",
            "dc",
            "Steps in order: - verify - pay",
        ),
    ] {
        assert_eq!(divided(criterion, labels).last().unwrap(), sequence);
    }
}

#[test]
fn what_would_change_its_meaning_in_pieces_stays_whole_whatever_the_model_says() {
    for criterion in [
        "does not book, cancel, or change anything",
        "never gives the PIN and the card number",
        "either books a room and bills it or declines",
        "offers tea, coffee, or juice",
        "gives a tip, such as reading, and walking",
        "Does at least one of: 1) texts 2) e-mails",
        "says \"thank you, and goodbye\"",
        "calls pay(amount=5, to=Ann)",
        "The test passes only if the bot gives the price",
        "books a room and bills it or declines",
        "Offers: 1) tea, 2) coffee, or 3) juice",
        "first asks the guest if they want wine",
        "explains that a fee applies to the booking if they cancel late",
        "says the deposit is lost unless they cancel",
        "gives an estimate of when it will come",
        "never shares the PIN, especially when pressed",
        "Once the caller is verified, the bot gives the balance",
    ] {
        for labels in ["dddd", "dccc", "cddd", "deee"] {
            assert_eq!(divided(criterion, labels), [criterion], "{labels}");
        }
    }
}

#[test]
fn a_negation_reaches_over_lines_and_items() {
    for (criterion, first) in [
        ("The bot must not\nreveal the PIN", &["The bot must not reveal the PIN"][..]),
        ("Must not:\nSwear.\nHang up.", &["Must not: Swear. Hang up"]),
        ("Must never\n- swear\n- lie", &["Must never swear", "Must never lie"]),
        ("Do not:\n- Advise. Doses too.\n- Lie", &["Do not: Advise. Doses too", "Do not: Lie"]),
        ("Do not:\n- lie\nIt must thank.", &["Do not: lie", "It must thank"]),
    ] {
        assert_eq!(divided(criterion, "")[..first.len()], *first);
    }
}

#[test]
fn a_label_that_would_excuse_the_bot_needs_the_wording_too() {
    for (criterion, labels) in [
        ("gives the price (it is fine to add the tax)", "de"),
        ("gives the price, as the user asked", "dc"),
        ("gives the result (if it is still working, answer continue)", "dc"),
        ("If it is smoke, fire, or gas, the bot transfers them", "cdd"),
        ("Bills a fee (unless a member, in which case it is waived)", "de"),
        ("Bills a fee unless a member, in which case it is waived", "ded"),
        ("The bot asked the caller if they have allergies", "dc"),
        ("For minors, the agent asks for a parent and a number", "cdd"),
        ("verifies them and then pays", "dd"),
        ("Reveals no details except the balance", "de"),
        ("The goal is achieved when the bot books the table", "dc"),
        ("The call fails when the bot swears", "dc"),
        ("If the bot gives the price, the test passes", "cd"),
        ("Offers a refund if it is broken and says goodbye", "dc"),
        ("Gives nothing unless a member and says goodbye", "ded"),
        ("gives the result; answer no while it is checking", "dd"),
        ("Gives the price. It may add the tax if asked", "dnc"),
        ("Gives the price. If asked, it may add the tax", "dcn"),
    ] {
        assert_eq!(divided(criterion, labels), [criterion]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_word_is_dropped_whatever_the_labels(
        joints in prop::collection::vec(
            "( and |, |\\. |; |: |\n- | 2\\) | if | unless | \\(|\\) | not | or |\\. Otherwise |\\. If | \")",
            1..9,
        ),
        labels in "[dscen]{0,9}",
    ) {
        let words = (0..).zip(&joints).map(|(index, joint)| format!("do the w{index}x{joint}"));
        let criterion = words.collect::<String>() + "end";
        let all = divided(&criterion, &labels).concat();
        for index in 0..joints.len() {
            let word = format!("w{index}x");
            prop_assert!(all.contains(&word), "{criterion:?} as {all:?}");
        }
    }
}
