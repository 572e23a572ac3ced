"""What is made of counts and votes: the integers behind a criterion, an AUC, and a calibration."""
