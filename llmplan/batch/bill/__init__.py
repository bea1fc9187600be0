"""`bill`: what a run cost, from the usage that its provider recorded.

The results are read into a `ledger`, and `match` pairs them with the requests that were `sent`.
An `account` then prices each model's answers, and `differences` sets that against the plan.
"""
