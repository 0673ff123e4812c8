//! Tools for testing Paddock with no account and no network.

pub mod corpus;
pub mod demo;
pub mod model;
pub mod stand_in;
pub mod throwaway;
