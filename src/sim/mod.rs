//! A seeded event simulation of one point, step by step. Steps are priced by `cost`.

mod outcome;

pub use outcome::Outcome;
