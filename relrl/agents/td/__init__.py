"""The temporal-difference learners of Ng and Petrick (2021): ground, first-order and mixed."""
