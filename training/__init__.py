"""Scripts that fit the library's learned weights, on footage that anyone can regenerate."""
