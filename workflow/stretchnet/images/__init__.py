"""Users' own images: their folders, tables and formats, and the specimens that they show."""
