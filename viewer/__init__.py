"""Reserved for the viewer: state, scenes and panels."""
