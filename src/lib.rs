//! Pack nested tuples into fingerprinted blobs and read them in place.
