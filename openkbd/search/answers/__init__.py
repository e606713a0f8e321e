"""Finding the passages that answer a question.

The index ranks whole documents by any of the question's words. The passages of the best are then
cut and ranked in memory, so asking needs no second index. Last, the links from the best documents
lift those that hold the rest of the question.
"""
