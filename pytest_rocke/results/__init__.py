"""What a run found, as the data that lanes, receipts and reports share."""
