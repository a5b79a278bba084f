"""The inspector: a page that shows a world at any recent tick, and the methods behind it."""
