"""Train goal-reaching robot policies in minutes on a laptop."""
