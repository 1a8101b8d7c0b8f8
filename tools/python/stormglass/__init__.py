"""Predicts how an MPI application runs on a described machine, and says why."""
