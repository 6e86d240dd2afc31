"""CloudWatch, in memory and on the lab's clock."""
