"""What serves a trained model on any host: its stored points, its decisions, and baking."""
