"""`certify` and `plan`: predictions with a proved limit on how many are wrong, and the labels that this takes."""
