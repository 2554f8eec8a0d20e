"""The classes that follow the conventions of scikit-learn, which is slow to import."""
