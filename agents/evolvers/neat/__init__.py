"""NEAT: neat-python's speciation and reproduction, over genomes that are kept in arrays."""
