//! Tells a criterion that stays met from one that more words could break.

/// Whether no further words of the bot's could make `criterion` unmet once it is met.
pub fn is_plain_demand(criterion: &str) -> bool {
    let criterion = criterion.to_lowercase();
    ["says ", "mentions ", "asks ", "greets "].iter().any(|verb| criterion.starts_with(verb))
        && !["not", "n't", "never", "only", "without"].iter().any(|word| criterion.contains(word))
}
