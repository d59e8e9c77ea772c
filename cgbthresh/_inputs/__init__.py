"""The one way in: containers of any library as arrays, masks and labels, aligned and checked."""
