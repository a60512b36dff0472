"""The examples that prove a bucket's rule."""
