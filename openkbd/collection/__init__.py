"""Work on the whole collection, put off until the queue drains."""
