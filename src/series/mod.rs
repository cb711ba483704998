//! The series. So far only its contract is here, with the tests of its bytecode.

mod contract_tests;
