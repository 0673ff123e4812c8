//! Tools for testing Paddock with no account and no network.

pub mod model;
