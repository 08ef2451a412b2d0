//! The types of `schemas/`, as a sender and a receiver would share them.

#![no_std]
#![forbid(unsafe_code)]

tuplewire::include_schemas!();
