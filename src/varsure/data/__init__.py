"""varsure's own result files."""
