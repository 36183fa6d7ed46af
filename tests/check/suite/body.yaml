name: Taylor
