"""Node Feature Discovery, which all GPU vendors share."""
