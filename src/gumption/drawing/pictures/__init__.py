"""Pictures of maps and of what moves on them. Only this package needs Pillow."""
