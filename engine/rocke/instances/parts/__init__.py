"""What the families off the matrix cores are made of: vector access, teams of threads, rows and test data."""
