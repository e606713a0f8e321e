"""What a knowledge base is made of: layout, settings, records, stored formats and the lock."""
