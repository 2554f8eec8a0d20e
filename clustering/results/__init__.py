"""The main job, and the result that it gives."""
