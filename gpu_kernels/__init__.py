"""The few primitives that exist once per back end."""
