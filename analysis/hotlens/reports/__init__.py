"""One folder for each question, with its computation, its result types and its wording."""
