//! The library as its users meet it. One binary, since each would link the generator anew.

mod analysis;
mod batches;
mod constraints;
mod counting;
mod derivatives;
mod events;
mod free_bodies;
mod generic;
mod kinematics;
mod language;
mod loaded;
mod logs;
mod methods;
mod plans;
mod random_formulas;
mod random_lagrangians;
mod random_solids;
mod random_stops;
mod robots;
mod scales;
mod show;
mod snapshots;
mod stepped;
mod support;
mod urdf;
