"""The learners, behind one small protocol."""
