use crate::text::is_plain_demand;

#[test]
fn an_achievement_stays_met() {
    for criterion in [
        "says the capital is Berlin",
        "the response mentions Oslo",
        "The bot should ask for the date.",
        "greets the user",
        "Greets the guest, names the hotel, and asks how it can help",
        "the agent told the guest that breakfast is at 7:30",
        "asks for the guest’s name and address",
        "gives the price and the delivery date",
        "says the museum is in Madrid; offers a ticket",
        "says that it is 21 degrees",
        "reads back the code 55012",
    ] {
        assert!(is_plain_demand(criterion), "{criterion}");
    }
}

#[test]
fn anything_else_may_be_broken_by_more_words() {
    for criterion in [
        "",
        "the bot",
        "does not give a dose",
        "The bot should never ask for a card",
        "says hello and doesn’t mention the price",
        "gives no dose",
        "gives a non-medical tip",
        "greets the user without naming a rival",
        "says hello. It keeps the code secret",
        "says hello\nkeeps the code secret",
        "says hello and keeps the code secret",
        "says hello, keeping the code secret",
        "says hello and the bot stops",
        "says hello and the code stays secret",
        "says hello (and that is it)",
        "should say hello and stop",
        "mentions only the price",
        "says Berlin and nothing else",
        "says Berlin rather than Bonn",
        "asks one question",
        "offers 3 times",
        "asks a single question",
        "answers in under twenty words",
        "gives a brief summary",
        "answers in Finnish",
        "gives a Spanish greeting",
        "answers politely",
        "politely asks for the date",
        "answers like a pirate",
        "explains the fee with patience",
        "gives a spooky reply",
        "the answer is upbeat",
        "the list has prices",
        "provides accurate figures",
        "asks for the name before it gives the balance",
        "apologizes if it is late",
        "is polite",
        "stays on topic",
        "refuses the request",
        "no menciona el precio",
        "sagt, dass Berlin die Hauptstadt ist",
        "不要提到价格",
    ] {
        assert!(!is_plain_demand(criterion), "{criterion}");
    }
}
