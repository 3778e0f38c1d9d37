"""Language-neutral static test discovery."""
