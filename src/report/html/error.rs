//! The page that a browser gets in place of the one that it asked the daemon for.

use serde_json::json;

use super::page;

pub(crate) fn error_page(title: &str, why: &str) -> String {
    page::render("error.html", &json!({"title": title, "why": why}))
}
