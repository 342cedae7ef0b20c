"""The article on the replication. `workflow/resources/article/` has its words and its layout."""
