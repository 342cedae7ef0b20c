"""How the records compare with the papers: claims, verdicts, theorems, tables and figures."""
