"""What one item says, cheapest reader first. Nothing here looks at another item."""
