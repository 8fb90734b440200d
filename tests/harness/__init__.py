"""What tests and benchmarks start: a whole Lifeloom, and fakes of remote services."""
