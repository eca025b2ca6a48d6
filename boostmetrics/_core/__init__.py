"""Points, objectives, labels, inputs and stored formats: what every other part builds on."""
