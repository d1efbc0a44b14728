"""Text to statement nodes. The only user of lark."""
