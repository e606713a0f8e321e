"""What a knowledge base is made of: layout, settings, record types and the catalog."""
