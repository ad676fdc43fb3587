//! What the tests of both engines share.
