mod compare;
mod demand;
mod pattern;
mod plain;
mod properties;
mod rewrite;
mod written;
