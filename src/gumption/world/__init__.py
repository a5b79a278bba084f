"""The world as a game sees it: `World`, entities, scenarios, checking and debugging."""
