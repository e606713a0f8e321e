"""Each command as one function that returns a Struct. The front ends call these, and only show."""
