"""A model with no stake in the code reports numbers and absences, and code checks each one."""
