//! Tools for testing Paddock with no account and no network.

pub mod corpus;
pub mod model;
