"""Reserved for the WGSL shaders of the viewer."""
