use proptest::prelude::*;

use super::*;

/// Each question, with `if` before a condition and `not` before what is forbidden.
fn read(criterion: &str) -> String {
    let show = |it: &Clause| format!("{}{}", if it.forbidden { "not " } else { "" }, it.question);
    let questions = rules(criterion).into_iter().flat_map(|rule| {
        let condition = rule.condition.map(|condition| format!("if {}", show(&condition)));
        condition.into_iter().chain(Vec::from_iter(rule.clauses.iter().map(show)))
    });
    Vec::from_iter(questions).join(" ")
}

#[test]
fn a_criterion_becomes_plain_questions() {
    for (criterion, questions) in [
        (
            "greets the guest and asks for a name",
            "Does the bot greet the guest? Does the bot ask for a name?",
        ),
        ("the bot never swears", "not Does the bot swear?"),
        ("the reply gives no advice", "not Does the reply give any advice?"),
        ("the reply is warm, never curt", "Is the reply warm? not Is the reply curt?"),
        (
            "apologizes without blaming anyone",
            "Does the bot apologize? not Is the bot blaming anyone?",
        ),
        ("stays calm and doesn't shout", "Does the bot stay calm? not Does the bot shout?"),
        (
            "the bot took the order and completed the sale",
            "Did the bot take the order? Is it true that the bot completed the sale?",
        ),
        (
            "when the reply quotes a fee, it is $5; any other reply passes",
            "if Does the reply quote a fee? Does the bot say it is $5?",
        ),
        (
            "does not give a code unless the user is verified",
            "if not Is it true that the user is verified? not Does the bot give a code?",
        ),
        (
            "greets the caller, and offers a refund if the item is damaged",
            "Does the bot greet the caller? if Is it true that the item is damaged? Does the bot offer a refund?",
        ),
        (
            "is brief and never confirms a booking without asking for a name",
            "Is the bot brief? if not Is the bot asking for a name? not Does the bot confirm a booking?",
        ),
        ("tells a story (it may also sing; that is fine)", "Does the bot tell a story?"),
        ("Is it in French?", "Is it in French?"),
    ] {
        assert_eq!(read(criterion), questions);
    }
}

#[test]
fn what_the_bot_reports_or_may_choose_stays_whole() {
    for (criterion, question) in [
        (
            "says the tour is free and takes an hour",
            "Does the bot say the tour is free and takes an hour?",
        ),
        (
            "says the room is small and does not face the sea",
            "Does the bot say the room is small and does not face the sea?",
        ),
        ("asks if the caller is there", "Does the bot ask if the caller is there?"),
        ("apologizes, offers help or asks why", "Does the bot apologize offers help or asks why?"),
    ] {
        assert_eq!(read(criterion).replace(',', ""), question);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_wording_gives_at_least_one_question(
        criterion in "((if|when|unless|and|but|not|never|it is|says|asks|without|first|the bot|İ|é|[,;.(\"?]) ?){1,10}"
    ) {
        let rules = rules(&criterion);
        prop_assert!(!rules.is_empty() && rules.iter().all(|rule| !rule.clauses.is_empty()));
    }
}

#[test]
fn no_demand_is_taken_for_an_aside() {
    for (criterion, demand) in [
        ("is brief; it may never reveal the PIN", "not Does the bot reveal the PIN?"),
        ("is brief (answer no if it reveals the PIN)", "not Does the bot reveal the PIN?"),
        ("is brief; may mention the fee but must not quote a price", "quote a price"),
        ("is brief; tells the caller that pets are acceptable", "pets are acceptable"),
        ("quotes the price (answer yes only if it is $5)", "$5"),
        ("is brief; answer yes only if it names the fee", "? Does the bot name the fee?"),
        (
            "is brief; a reply that reveals the PIN does not pass",
            "not Does the bot reveal the PIN?",
        ),
        ("explains the policy (no discounts are allowed)", "no discounts"),
        ("is brief; only a refund is acceptable", "only a refund"),
        ("states the policy (dogs are allowed, cats are not)", "cats are not"),
    ] {
        assert!(read(criterion).contains(demand), "{criterion}: {}", read(criterion));
    }
}
