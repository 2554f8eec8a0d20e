"""The numbers behind the AUGUR views, and the advice that follows from them."""
