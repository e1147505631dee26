"""What users ask of a task: loading it, querying it and determinizing it."""
