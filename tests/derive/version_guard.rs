//! Generated code for a runtime that this crate does not have.
#![no_std]

tuplewire::__private::generated_for!(2);
tuplewire::__private::generated_for!(3); //~ generate it again
